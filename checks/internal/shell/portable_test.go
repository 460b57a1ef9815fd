package shell

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"hsync/internal/checktest"
)

// needsUnix skips where Git Bash's utilities would be needed.
func needsUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts start Unix utilities")
	}
}

// pathWith is a PATH of only these programs. One that the folder first has is taken from there.
func pathWith(t *testing.T, first string, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		program := filepath.Join(first, name)
		if _, err := os.Stat(program); first == "" || err != nil {
			program = checktest.Program(t, name)
		}
		if err := os.Symlink(program, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const everywhere = "bash sed grep stat date head tail paste mktemp cut cat tr rm ls sleep perl find base64 hostname mkdir wc touch getconf sort"

// userlands gives a PATH for each family that can be had here. HSYNC_TEST_BSD_TOOLS may name a folder with BSD's
// utilities and bash 3.2, built for Linux.
func userlands(t *testing.T) map[string]string {
	needsUnix(t)
	if runtime.GOOS == "darwin" {
		return map[string]string{"bsd": "/usr/bin:/bin"}
	}
	paths := map[string]string{"gnu": os.Getenv("PATH")}
	if dir := os.Getenv("HSYNC_TEST_BSD_TOOLS"); dir != "" {
		paths["bsd"] = pathWith(t, dir, strings.Fields(everywhere)...)
	}
	return paths
}

func runIn(t *testing.T, path string, c checktest.Case) checktest.Ending {
	return c.Start(t, path, "", "/usr/bin/env", "bash", "hooks/a.sh")
}

func TestAPortableFormDoesOnEveryFamilyWhatTheScriptDidOnItsOwn(t *testing.T) {
	paths := userlands(t)
	const file = "printf 'one a\\ntwo  b\\n' >'my f'; f='my f'; touch -t 200001010000 \"$f\"\n"
	for _, c := range []struct{ own, body, want string }{
		{"gnu", `echo kept >"$f.bak"; sed -i 's/one/1/' "$f"; cat my*`, "1 a\ntwo  b\nkept\n"},
		{"gnu", `echo a >x.t; echo a >y.t; out=$(sed -E -i -e 's/a/b/' *.t); cat *.t*`, "b\nb\n"},
		{"", `(set -e; sed -i s/a/b/ gone 2>/dev/null; echo on); echo end`, "end\n"},
		{"bsd", `sed -i '' 's/one/1/' "$f"; cat my*`, "1 a\ntwo  b\n"},
		{"bsd", `sed -i .old 's/one/1/' "$f"; ls my*`, "my f\nmy f.old\n"},
		{"gnu", `sed -i 's/\s\+/_/; /^\w\w\w_b/d' "$f"; cat my*`, "one_a\n"},
		{"", `sed -E 's/^ONE\s+//I' "$f"`, "a\ntwo  b\n"},
		{"", `sed -nE "s/.*o\s+(.*)$/\1/p" "$f"`, "b\n"},
		{"gnu", `sed --quiet --expression=1p "$f"`, "one a\n"},
		{"gnu", `echo $(( $(stat -c %Y "$f") + $(stat -c%s "$f") ))`, "946684813\n"},
		{"", `stat -c '%s %n' gone 2>/dev/null || echo none`, "none\n"},
		{"bsd", `t=$(stat -f "%m" "$f" 2>/dev/null || echo 0); echo $t`, "946684800\n"},
		{"bsd", `t=$(stat -f %z "$f" 2>/dev/null || stat -c %s "$f"); echo $t`, "13\n"},
		{"gnu", `t=86400; date -u -d "@$t" +%F`, "1970-01-02\n"},
		{"gnu", `n=2; echo $(( ($(date +%s) - $(date -d "$n days ago" +%s) + 600) / 3600 ))`, "48\n"},
		{"bsd", `echo $(( ($(date -v+3H +%s) - $(date +%s) + 600) / 3600 ))`, "3\n"},
		{"bsd", `date -r 86400 '+%F %H'`, "1970-01-02 00\n"},
		{"bsd", `at() { TZ=UTC date -j -f "%Y-%m-%dT%H:%M:%SZ" "$1" +%s 2>/dev/null; }; at 2000-01-01T00:00:01Z; at "" || echo bad`, "946684801\nbad\n"},
		{"gnu", `p='\bTWO\s+(?!a)'; if cat "$f" | grep -qiP "$p"; then echo hit; fi; grep -qP 'x\d' "$f" || echo miss`, "hit\nmiss\n"},
		{"gnu", `grep -m1 -oP '^\w+ +\K.' "$f"; grep -cvP '^o' "$f"; echo é-x | grep -oP -- '-\w|^.'; grep -P a gone 2>/dev/null; echo $?`, "a\n1\né\n-x\n2\n"},
		{"gnu", `head -n -1 "$f"; cat "$f" | head -n -1`, "one a\none a\n"},
		{"bsd", `tail -r "$f"`, "two  b\none a\n"},
		{"gnu", `cat "$f" | paste -sd,`, "one a,two  b\n"},
		{"gnu", `cut --delimiter=' ' --fields=1 "$f"`, "one\ntwo\n"},
		{"", `find -name 'my*'; printf %060d 0 | base64 -w0 | wc -l | tr -d ' '`, "./my f\n0\n"},
		{"bsd", `test -f "$(mktemp -t hook)" && echo made`, "made\n"},
		{"", `test "$(hostname -s)" = "${HOSTNAME%%.*}" && echo same`, "same\n"},

		{"gnu", `cat "$f" | timeout 5 head -n 1; timeout 0.2s sleep 9; echo $?; timeout 1m bash -c 'exit 2'; echo $?; timeout 1 gone 2>/dev/null; echo $?`, "one a\n124\n2\n127\n"},
		{"gnu", `tac "$f"; test "$(nproc)" -gt 0 && echo some`, "two  b\none a\nsome\n"},

		{"gnu", "set -u; mapfile -t a <\"$f\"; mapfile -t a < <(printf '%s\\n' \"${a[@]}\" | sort -r); printf '<%s>' \"${a[@]}\"", "<two  b><one a>"},
		{"gnu", "set -eu; readarray -t a </dev/null; for x in \"${a[@]}\"; do echo $x; done; mapfile -t a < <(printf 'x\\n\\n\\\\y'); echo ${#a[@]} ${a[2]}", "3 \\y\n"},
		{"gnu", "set -u\na=()\n[ -f x ] && a+=(x)\nprintf '<%s>' b \"${a[@]}\"", "<b>"},
		{"gnu", `w='A *b'; echo "${w,,}" "${w^^}"; [[ ${w,,} == a* ]] && echo yes`, "a *b A *B\nyes\n"},
		{"gnu", `a=(x 'y z'); w=abcd; echo "${a[-1]}" ${w:1:-1}; [[ -v w ]] && [[ ! -v v ]] && test "$EPOCHSECONDS" -gt 0 && echo set`, "y z bc\nset\n"},
		{"gnu", `{ echo 1; echo 2 >&2; } &>>log; { echo 3 >&2; } |& cat - log`, "3\n1\n2\n"},
	} {
		t.Run(c.body, func(t *testing.T) {
			t.Parallel()
			before := inBash("#!/bin/bash\n" + file + c.body + "\n")
			after := before.MustRepair(t, shellChecks())
			for family, path := range paths {
				if got := runIn(t, path, after); got != (checktest.Ending{Stdout: c.want}) {
					t.Errorf("%s: got %+v from\n%s", family, got, after.Files["hooks/a.sh"])
				}
				if c.own == "" {
					continue // It ends alike on both, or fails on both.
				}
				if got := runIn(t, path, before); (got == checktest.Ending{Stdout: c.want}) != (family == c.own) {
					t.Errorf("%s, before the repair: got %+v", family, got)
				}
			}
		})
	}
}

func TestSubstitutesWorkWhereTheProgramIsMissing(t *testing.T) {
	needsUnix(t)
	path := pathWith(t, "", "bash", "perl", "sleep", "cat")
	for body, want := range map[string]string{
		`echo in | timeout 5 cat; out=$(timeout 0.2 bash -c 'sleep 600; :'); echo $?; timeout 5 bash -c 'exit 2'; echo $?`: "in\n124\n2\n",
		`printf abc | md5 -q`:                                   "900150983cd24fb0d6963f7d28e17f72\n",
		`printf 'a\nbé\n' | tac | rev`:                          "éb\na\n",
		`echo 'rm -rf' | grep -oP '\s\K-\w+'`:                   "-rf\n",
		`echo 'rm -rf' | grep -qP '^rm(?! -i)' && echo refused`: "refused\n",
	} {
		before := inBash(body)
		if got := runIn(t, path, before); got.Stdout == want {
			t.Errorf("%s works as it is", body)
		}
		if got := runIn(t, path, before.MustRepair(t, shellChecks())); got != (checktest.Ending{Stdout: want}) {
			t.Errorf("%s: got %+v", body, got)
		}
	}
	line := commandLine(`timeout 5 bash "$HOME/.claude/hooks/a.sh"`, "exit 2").MustRepair(t, shellChecks())
	if got := line.Start(t, path, "", "/bin/sh", "-c", line.Command()); got.Status != 2 {
		t.Errorf("%s: got %+v", line.Command(), got)
	}
}

func TestAProgramOfOneSystemGoesBehindATest(t *testing.T) {
	needsUnix(t)
	without, with := pathWith(t, "", "bash"), pathWith(t, "", "bash")
	for _, name := range []string{"osascript", "pbcopy", "afplay"} {
		if err := os.WriteFile(filepath.Join(with, name), []byte("#!/bin/sh\nread -r line\necho \"$* $line\"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, body := range []string{
		`osascript -e 'display notification "Done"'`, "osascript <<END\nbeep\nEND", `true && echo hi | pbcopy`, "afplay a.aiff &\nwait $!",
		"tell() { osascript -e \"beep $1\" 2>&1; }\ntell 2",
	} {
		before := guarding(inBash("set -e\n" + body + "\necho Blocked >&2\nexit 2"))
		after := before.MustRepair(t, shellChecks())
		if was, is := runIn(t, with, before), runIn(t, with, after); was != is {
			t.Errorf("%s: with the program it gave %+v, and now %+v", body, was, is)
		}
		if was, is := runIn(t, without, before), runIn(t, without, after); was.Status != 127 || is != (checktest.Ending{Stderr: "Blocked\n", Status: 2}) {
			t.Errorf("%s: without the program it gave %+v, and now %+v", body, was, is)
		}
	}
	commandLine(`powershell.exe -c "[console]::Beep(800, 200)"`, "").MustRepair(t, shellChecks())
}

func TestBashismsRunAsBashRanThem(t *testing.T) {
	needsUnix(t)
	dash, bash := checktest.Program(t, "dash"), checktest.Program(t, "bash")
	for _, line := range append([]string{`sh -c '[[ a ]] && echo "b"'`, `[ "é😀" == a ] &>/dev/null || echo 'it'\''s'`}, bashisms...) {
		before := commandLine(line, "")
		after := before.MustRepair(t, shellChecks())
		want := before.Start(t, "", "", bash, "-c", strings.Replace(line, "sh -c", "bash -c", 1))
		if got := after.Start(t, "", "", dash, "-c", after.Command()); got != want {
			t.Errorf("%s gives %+v, and bash gave %+v", after.Command(), got, want)
		}
	}
	script := byName("#! /bin/sh -e\n[[ a ]] && echo a\nfalse\necho b").MustRepair(t, shellChecks())
	if got := script.Start(t, "", "", dash, "-c", script.Command()); got != (checktest.Ending{Stdout: "a\n", Status: 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestARepairExcusesNoLaterFault(t *testing.T) {
	after := inBash("grep -P a f\n").MustRepair(t, shellChecks())
	checktest.Run(t, shellChecks(), []checktest.Case{inBash(after.Files["hooks/a.sh"]+"grep -rP b .", "shell.gnu-bsd darwin")})
}

func TestWhatHasNoExactFormIsLeftAlone(t *testing.T) {
	for _, body := range []string{
		`sed -i s/a/b/ $files`, `sed -i s/a/b/ "$(cat)"`, `f() { sed -i s/a/b/ "$@"; }; f a`, `sed -i '1i text' f`, `sed -i 's/a\|b//' f`, `sed -E 's/\bx//'`,
		`find . -exec sed -i s/a/b/ {} +`, `stat -c %y f`, "stat -c %Y f\nstat -c %Y f g", `date -d "$when"`, `date -d '1 month ago'`,
		`date -j -f %Y-%m-%dT%H:%M:%SZ "$t" +%s`, `grep -rP a .`, `grep -P a *.md`, `head -n -2`, `base64 -w0 f`,
		"timeout 1 ls\nexec timeout 1 ls", `timeout -k 1 5 ls`, `declare -A a`, `mapfile a`,
		`osascript -e 'display dialog "Sure?"'`, `answer=$(osascript -e beep)`, `osascript -e beep && rm x`, "osascript -e beep\n[ $? = 0 ] || exit 2",
		`powershell -c 'Remove-Item x'`, `flock f ls`,
	} {
		inBash(body).MustNotRepair(t, shellChecks())
	}
	byName("#!/bin/sh\n[[ a ]]\necho 'a\\nb'").MustNotRepair(t, shellChecks())
	guarding(commandLine(`powershell -c "[console]::Beep(); exit 2"`, "")).MustNotRepair(t, shellChecks())
	guarding(commandLine(`osascript guard.scpt`, "")).MustNotRepair(t, shellChecks())
}
