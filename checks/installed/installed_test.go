package installed

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestIn(t *testing.T) {
	for _, c := range []struct{ files, want string }{
		{"s/env/pyvenv.cfg s/env/bin/python", "s/env"},
		{"s/ml/conda-meta/history s/ml/cwp.py", "s/ml"},
		{"s/target/CACHEDIR.TAG", "s/target"},
		{"s/vendor/modules.txt", "s/vendor"},
		{"s/vendor/autoload.php", "s/vendor"},
		{"s/ruby/3.3.0/specifications/a.gemspec s/ruby/3.3.0/gems/a/a.rb", "s/ruby/3.3.0"},
		{"s/lib/PyYAML-6.dist-info/RECORD s/lib/yaml/a.py s/lib/mine.py", "s/lib/PyYAML-6.dist-info s/lib/yaml"},
		{"s/SKILL.md s/pyvenv.cfg s/bin/python3.12 s/bin/mine.sh s/lib/python3.12/a s/lib/mine.py", "s/bin/python3.12 s/lib/python3.12 s/pyvenv.cfg"},
		{"s/SKILL.md s/CACHEDIR.TAG", ""},
		{"s/vendor/chart.js s/modules.txt s/specifications/api.md s/env/setup.sh", ""},
	} {
		disk := fstest.MapFS{}
		for name := range strings.FieldsSeq(c.files) {
			disk[name] = &fstest.MapFile{Data: []byte("yaml/a.py,sha256=x,1\n")}
		}
		var got []string
		for name := range disk {
			if holder := Holder(name); holder != "" {
				got = append(got, In(disk, holder)...)
			}
		}
		if slices.Sort(got); strings.Join(slices.Compact(got), " ") != c.want {
			t.Errorf("%s: installed are %v, want %s", c.files, got, c.want)
		}
	}
}
