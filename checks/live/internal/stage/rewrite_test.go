package stage

import "testing"

func TestRewriteKeepsTheSpelling(t *testing.T) {
	unix := Rewriter{}.With("/home/a b/.claude", "/t/my home/.claude").With("/home/a b/.claude/work", "/t/project")
	windows := Rewriter{}.With(`C:\Users\me\.claude`, "D:/t/.claude")
	for _, c := range []struct {
		with       Rewriter
		text, want string
	}{
		{unix, `"/home/a b/.claude/x" "/home/a b/.claude"`, `"/t/my home/.claude/x" "/t/my home/.claude"`},
		{unix, `/home/a\ b/.claude/x:/home/a b/.claude/work/y`, `/t/my\ home/.claude/x:/t/project/y`},
		{unix, "/home/a b/.claude.json /mnt/home/a b/.claude", "/home/a b/.claude.json /mnt/home/a b/.claude"},
		{unix, "${D:-/home/a b/.claude}", "${D:-/t/my home/.claude}"},
		{windows, `c:\users\me\.claude\x`, `D:\t\.claude\x`},
		{windows, `"C:\\Users\\me\\.claude\\x"`, `"D:\\t\\.claude\\x"`},
		{windows, "C:/Users/me/.claude/x /c/Users/me/.claude/x", "D:/t/.claude/x /d/t/.claude/x"},
	} {
		if got := c.with.Rewrite(c.text); got != c.want {
			t.Errorf("%s became %s, want %s", c.text, got, c.want)
		}
	}
}
