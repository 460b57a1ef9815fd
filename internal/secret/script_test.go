package secret

import "testing"

func TestAScriptsOwnPasswordsAreFound(t *testing.T) {
	chosen := "tulip" + "42door"
	for _, c := range []struct {
		name, text string
		want       int
	}{
		{"a.sh", "export DB_PASS=" + chosen, 1},
		{"a.sh", "PGPASSWORD='" + chosen + "' psql", 1},
		{"a.ps1", "$env:DB_PASSWORD = '" + chosen + "'", 1},
		{"hook", "#!/bin/sh\ncurl -u me:" + chosen + " https://example.com", 1},
		{"a.sh", "mysql -uroot -p" + chosen + " app", 1},
		{"a.sh", "sshpass -p " + chosen + " ssh -p 22 x", 1},
		{"a.sh", "mkdir -p " + chosen + "; mysql -p " + chosen, 0},
		{"a.md", "export DB_PASS=" + chosen, 0},
		{"a.sh", "# export DB_PASS=" + chosen, 0},
		{"a.sh", "DB_PASSWORD=postgres; TESTS_PASS=100000; PGPASSWORD=\"$1\"; MY_PASS=changeme1", 0},
	} {
		if got := FindIn(c.name, []byte(c.text)); len(got) != c.want {
			t.Errorf("%s holding %q gave %+v", c.name, c.text, got)
		}
	}
}
