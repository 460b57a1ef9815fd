package secret

import (
	"strings"
	"testing"
)

func TestASecretIsKnownByTheConstructAroundIt(t *testing.T) {
	const chosen, generated = "Harbor" + "Lane67", "77af150da4164c59049839afa789e610" + "c398d39baed20c4124b1b989311af160"
	variable := func(name string) string {
		return `variable "` + name + "\" {\n  description = \"What the app signs in with, on every stage of it\"\n  type = string\n  sensitive = true\n  default = \"@\"\n}"
	}
	secrets := []string{
		variable("db_password"), variable("client_secret"), `variable "db_password" { default = "@" }`,
		`jwt.sign({ id: user.id, role }, "@", { expiresIn: "1h" });`, `jwt.verify(header.slice(7), '@')`,
		`jwt.encode(claims, key="@", algorithm="HS256")`, `crypto.createHmac("sha256", "@")`,
		`hmac.new(b"@", body, hashlib.sha256)`, `Algorithm.HMAC256("@")`,
		"Log in as ops / @", "You can sign in as `me` / `@`.",
	}
	nearMisses := []string{
		variable("bucket"), variable("password_file"), variable("secret_name"),
		"variable \"db_password\" {\n  type = string\n}\n\nlocals {\n  default = \"@\"\n}",
		"variable \"db_password\" {}\n\nvariable \"zone\" {\n  default = \"@\"\n}",
		`jwt.sign({ kind: "@" }, key)`, `jwt.sign(claims, key, { issuer: "@" })`, `hmac.new(key, b"@")`,
		`jwt.sign(claims, "your-256-bit-secret")`, `jwt.decode(token, "RS256")`,
		"Known as ops / @", "Log in as admin / admin123", "Sign in as owner / maintainer",
	}
	for i, text := range append(secrets, nearMisses...) {
		for _, value := range []string{chosen, generated} {
			for _, newline := range []string{"\n", "\r\n"} {
				file := strings.NewReplacer("@", value, "\n", newline).Replace("#\n" + text + "\n")
				if found := Find([]byte(file)); (len(found) > 0) != (i < len(secrets)) {
					t.Errorf("%q gave %v", file, found)
				}
			}
		}
	}
}

func TestTheNameOfADataFileIsNoSecret(t *testing.T) {
	const id = "3f9c27be-41da-4c07" + "-b6e5-8a12d4f07c93"
	for suffix, isSecret := range map[string]bool{".jsonl": false, ".sqlite3": false, ".json": false, ".kqzvw": true} {
		if found := Find([]byte("#\napi_key = \"" + id + suffix + "\"\n")); (len(found) > 0) != isSecret {
			t.Errorf("%s gave %v", suffix, found)
		}
	}
}

func TestTheCommandPwdNamesNoPassword(t *testing.T) {
	const chosen = "Harbor" + "Lane67"
	for text, isSecret := range map[string]bool{
		`d="projects/$(pwd | sed 's#/#-#g')"`: false, "d=`pwd|sed 's#/#-#g'`": false, `cd x && pwd -P | sed 's#/#-#g'`: false,
		"| pwd | " + chosen + " |": true, "| `pwd` | " + chosen + " |": true, `connect(pwd="` + chosen + `")`: true,
	} {
		if found := Find([]byte("#\n" + text + "\n")); (len(found) > 0) != isSecret {
			t.Errorf("%s gave %v", text, found)
		}
	}
}
