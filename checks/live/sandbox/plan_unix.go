//go:build unix

package sandbox

import (
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hsync/internal/realpath"
)

// A plan tells the warden what to confine. Its paths have no links in them.
type plan struct {
	// Calls starts the mark of every command.
	Calls     string
	Dir, Home string
	Hidden    []string
	Protected []string
	Redirect  map[string]string
	// Visible are read-only paths to keep in sight although they lie in a folder that becomes private.
	Visible []string
	// Listener is a TCP address outside the Box.
	Listener string

	Namespaces bool
	// Landlock is the ABI to use, or zero.
	Landlock    int
	Names, Gaps []string
}

func newPlan(options Options, calls string) plan {
	p := plan{
		Calls: calls, Dir: realpath.OrClean(options.Dir), Home: "/",
		Hidden: options.hidden(), Protected: options.protected(), Redirect: map[string]string{},
	}
	if options.RealHome != "" {
		p.Home = realpath.OrClean(options.RealHome)
	}
	for from, to := range options.Redirect {
		p.Redirect[realpath.OrClean(from)] = realpath.OrClean(to)
	}
	return p
}

// measure tries, from inside, what the mechanisms should have made impossible.
func (p plan) measure() Confinement {
	if len(p.Names) == 0 {
		return Confinement{}
	}
	return Confinement{
		Files:     !canWrite(p.Home) && !p.canReadSecret(),
		Network:   !canConnect(p.Listener),
		Processes: os.Getpid() == 1,
		Redirects: p.Namespaces && p.redirected(),
		Names:     p.Names,
		Gaps:      p.Gaps,
	}
}

func canWrite(dir string) bool {
	path := filepath.Join(dir, ".hsync-"+rand.Text())
	if os.Mkdir(path, 0o700) != nil {
		return false
	}
	os.Remove(path)
	return true
}

func (p plan) canReadSecret() bool {
	for _, path := range p.Hidden {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || p.standsIn(path) {
			continue
		}
		if file, err := os.Open(path); err == nil {
			_, err = file.Read(make([]byte, 1))
			file.Close()
			if !errors.Is(err, io.EOF) {
				return true
			}
		}
	}
	return false
}

// standsIn reports whether what is seen at path belongs to the throwaway folder.
func (p plan) standsIn(path string) bool {
	return realpath.Within(path, p.Dir) || p.Namespaces && withinAny(path, slices.Collect(maps.Keys(p.Redirect)))
}

// canConnect takes a missing listener for an open network, as nothing was shown.
func canConnect(address string) bool {
	conn, err := net.DialTimeout("tcp", address, time.Second)
	if err == nil {
		conn.Close()
	}
	return err == nil || address == ""
}

func (p plan) redirected() bool {
	for from, to := range p.Redirect {
		if !realpath.Same(from, to) {
			return false
		}
	}
	return true
}

// seatbeltRules come before any path of the plan. The last rule that matches wins. Apple's tools write to the
// user's folders under /private/var/folders whatever TMPDIR says, and its bash keeps here-documents in /private/var/tmp.
// Preferences and launchd jobs are written by daemons outside, which no rule on files reaches.
const seatbeltRules = `(version 1)
(allow default)
(deny network*)
(deny appleevent-send)
(deny lsopen)
(deny job-creation)
(deny user-preference-write)
(deny signal)
(allow signal (target same-sandbox))
(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc") (global-name "com.apple.pasteboard.1"))
(deny file-write*)
(allow file-write* (subpath "/private/tmp") (subpath "/private/var/folders") (subpath "/dev/fd") (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/stdout") (literal "/dev/stderr") (literal "/dev/dtracehelper"))
(allow file-write-data (literal "/private/var/tmp"))
(allow file-write* (regex #"^/private/var/tmp/sh-thd"))
`

// seatbeltProfile is the text that sandbox-exec takes on macOS. self is this program, which must stay readable.
func (p plan) seatbeltProfile(self string) string {
	return seatbeltRules +
		seatbeltRule("deny file-write*", p.Protected...) +
		seatbeltRule("deny file-read-data file-write*", p.Hidden...) +
		seatbeltRule("allow file-read-data", self) +
		seatbeltRule("allow file-read-data file-write* network*", p.Dir)
}

// seatbeltRule is empty for no paths, because a rule without a filter would match everything.
func seatbeltRule(action string, paths ...string) string {
	if len(paths) == 0 {
		return ""
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	rule := "(" + action
	for _, path := range paths {
		rule += ` (subpath "` + quote.Replace(path) + `")`
	}
	return rule + ")\n"
}
