package shell

import (
	"slices"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/script"
)

const launcherName = "any-python.sh"

// launcherText is what fix writes. It keeps to POSIX sh, and to what a trace can decide.
const launcherText = `#!/bin/sh
# Starts Python in UTF-8 mode, under whichever name works on this machine.
# hsync fix wrote this file. It needs only a shell.
#
# In a command:  sh any-python.sh [--guard] [--first=NAME] ARGUMENT...
# In a script:   . any-python.sh; use_python NAME    (or need_python NAME)
#                NAME then starts Python, and so does "$any_python".
# With no Python at all, --guard and need_python exit 2, so that a guard blocks.

export PYTHONUTF8="${PYTHONUTF8:-1}"

# Each name is run, since Windows has stubs that are on PATH and start nothing.
any_python_find() {
  any_python=$1
  command "$1" -c '' </dev/null >/dev/null 2>&1 && return 0
  for any_python in python3 python py; do
    [ "$any_python" != "$1" ] || continue
    command "$any_python" -c 'import sys; sys.exit(sys.version_info[0] < 3)' </dev/null >/dev/null 2>&1 && return 0
  done
  any_python=python3
  return 1
}

# Without -3, py follows a script's #! line, which may lead back to a stub.
any_python_run() {
  case $any_python in
    py) command py -3 "$@" ;;
    *) command "$any_python" "$@" ;;
  esac
}

any_python_name() {
  [ "$any_python" != "$1" ] || return 0
  case $1 in
    python3) python3() { any_python_run "$@"; } ;;
    python) python() { any_python_run "$@"; } ;;
    py) py() { any_python_run "$@"; } ;;
  esac
}

use_python() {
  if any_python_find "$1"; then any_python_name "$1"; fi
}

need_python() {
  if ! any_python_find "$1"; then
    echo "This guard cannot run: none of python3, python and py works here. Install Python 3." >&2
    exit 2
  fi
  any_python_name "$1"
}

case $0 in
  any-python.sh | */any-python.sh | *\\any-python.sh)
    [ $# -gt 0 ] || exit 0
    guard=no first=python3
    case $1 in --guard) guard=yes; shift ;; esac
    case $1 in --first=*) first=${1#--first=}; shift ;; esac
    if [ $guard = yes ]; then need_python "$first"; else use_python "$first"; fi
    case $any_python in
      py) exec py -3 "$@" ;;
      *) exec "$any_python" "$@" ;;
    esac
    ;;
esac
`

// addLauncher writes the launcher into a folder, unless it is there. It fails when something else has its name, and
// when the file that will use it is a link, whose real folder would be left without it.
func addLauncher(inv *harness.Inventory, folder, user harness.Path) (edits []checks.Edit, ok bool) {
	file := folder.Join(launcherName)
	if user.Root == harness.MachineRoot || user.Root != folder.Root || user.InInstalledPlugin() ||
		inv.Stat(user).Link && (user.Dir() == folder || !inv.Stat(folder).Link) {
		return nil, false
	}
	if info := inv.Stat(file); info.Presence == harness.Missing && info.Spelling == "" {
		return []checks.Edit{{Path: file, Text: launcherText}}, true
	}
	data, err := inv.ReadFile(file)
	return nil, err == nil && string(data) == launcherText
}

func inLauncher(call *script.Call) bool {
	return call.Site.Script.IsFile() && call.Site.Script.File.Path.Base() == launcherName
}

// findsPython reports whether the trace goes through the launcher, and one of the names that it tries may work.
func findsPython(trace *script.Trace) bool {
	return slices.ContainsFunc(trace.Calls, func(call *script.Call) bool { return !call.Builtin && call.MayRun() && inLauncher(call) })
}

// isPassedOver reports whether the call is one of the launcher's tries, on a host where another succeeds.
func isPassedOver(trace *script.Trace, call *script.Call) bool {
	return inLauncher(call) && findsPython(trace)
}

// ownRefusals leaves out the launcher's exit 2, which says nothing of what a guard looks for.
func ownRefusals(trace *script.Trace) int {
	refusals := trace.Refusals
	for _, call := range trace.Calls {
		if exitsTwo(call) && inLauncher(call) {
			refusals--
		}
	}
	return refusals
}

func exitsTwo(call *script.Call) bool {
	return call.Builtin && call.Name == "exit" && len(call.Args) == 1 && call.Args[0].Text == "2"
}
