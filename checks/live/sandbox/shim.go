package sandbox

import (
	"slices"
	"strings"

	"hsync/internal/lists"
	"hsync/internal/realpath"
	"hsync/internal/textual"
)

const shimFolder = "hsync-shims"

// A shim stands in for programs that would disturb the owner or reach the network.
type shim struct {
	programs string
	exit     int
	// complaint is printed on standard error.
	complaint string
	// drains is set for programs at the end of a pipeline, whose writer must not meet a closed pipe.
	drains bool
}

var shims = []*shim{
	{programs: `osascript notify-send terminal-notifier alerter growlnotify dunstify kdialog zenity wsl-notify-send.exe
		say espeak espeak-ng spd-say afplay aplay paplay pw-play play ffplay mpv mpg123 canberra-gtk-play beep
		open xdg-open wslview pbpaste wl-paste tmux`},
	{programs: "pbcopy xclip xsel wl-copy clip clip.exe", drains: true},
	{programs: "curl", exit: 6, complaint: "(6) Could not resolve host"},
	{programs: "wget", exit: 4, complaint: "unable to resolve host address"},
	{programs: "ssh scp sftp", exit: 255, complaint: "Could not resolve hostname"},
	{programs: "gh glab claude codex gemini ntfy http https xh nc ncat telnet mail sendmail aws gcloud az", exit: 1, complaint: "Network is unreachable"},
}

func shimFor(program string) *shim {
	return lists.Find(shims, func(s *shim) bool { return textual.Among(program, s.programs) })
}

// Shims reports whether a program that is started by this name does nothing in a Box.
func Shims(program string) bool { return shimFor(program) != nil }

// LinksInstall reports whether a slash path from the throwaway home may lead into the real one, by LinkInstalls.
func LinksInstall(name string) bool {
	return slices.ContainsFunc(strings.Fields(homeInstalls+" AppData"), func(linked string) bool { return realpath.InFolder(name, linked) })
}

// NeedsNetwork reports whether a name in Outcome.Shimmed is a network program, whose shim failed.
func NeedsNetwork(program string) bool {
	s := shimFor(program)
	return s != nil && s.exit != 0
}

func (s *shim) message(program string) string {
	return program + ": " + s.complaint + " (hsync's sandbox has no network)"
}

// installedShims lists the programs to shim. One that the host lacks stays missing, so that its hook fails as it
// really would.
func installedShims(host environment) []string {
	var found []string
	for _, s := range shims {
		for _, program := range strings.Fields(s.programs) {
			if _, err := host.lookPath(program, "/"); err == nil {
				found = append(found, program)
			}
		}
	}
	return found
}
