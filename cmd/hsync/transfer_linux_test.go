package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hsync/internal/clienttest"
)

// Debian keeps it off the PATH of all but root, and it must be started by its full path.
const sshd = "/usr/sbin/sshd"

// serveSSH lets one new key in on loopback, to run commands as the host would. It gives the client's configuration,
// in which the host is called box.
func (h *host) serveSSH() string {
	t, dir := h.t, h.t.TempDir()
	for _, program := range []string{sshd, "ssh", "ssh-keygen"} {
		needs(t, program)
	}
	if _, err := os.Stat("/run/sshd"); err != nil && os.Getuid() == 0 && os.Getenv("CI") == "" {
		t.Skip("as root, sshd needs the folder /run/sshd")
	}
	for _, key := range []string{"host", "owner"} {
		h.exec("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key)).exits(0)
	}
	hostKey, err := os.ReadFile(filepath.Join(dir, "host.pub"))
	must(t, err)
	owner, err := user.Current()
	must(t, err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	port := free.Addr().(*net.TCPAddr).Port
	must(t, free.Close())
	must(t, os.Symlink(h.program, filepath.Join(dir, "hsync")))
	env := h.command("").Env
	env = append(env, "PATH="+dir+":/usr/bin:/bin")
	files{
		// HOME is set before the account's shell starts, so that it reads none of the real start-up files.
		"sshd_config": fmt.Sprintf("ListenAddress 127.0.0.1:%d\nHostKey %[2]s/host\nAuthorizedKeysFile %[2]s/owner.pub\nPidFile none\n"+
			"StrictModes no\nUsePAM no\nAuthenticationMethods publickey\nPermitUserRC no\nDisableForwarding yes\n"+
			"SetEnv HOME=%[3]s\nForceCommand /bin/sh %[2]s/session\n", port, dir, h.home()),
		"session": fmt.Sprintf("cd '%s' && exec env -i '%s' /bin/sh -c \"$SSH_ORIGINAL_COMMAND\"\n", h.home(), strings.Join(env, "' '")),
		"ssh_config": fmt.Sprintf("Host box\nHostName 127.0.0.1\nPort %d\nUser %s\nIdentityFile %[3]s/owner\nIdentitiesOnly yes\nIdentityAgent none\n"+
			"BatchMode yes\nHostKeyAlias box\nUserKnownHostsFile %[3]s/known\nGlobalKnownHostsFile /dev/null\n", port, owner.Username, dir),
		"known": "box " + string(hostKey),
	}.writeTo(t, dir)
	server, log := exec.Command(sshd, "-D", "-e", "-f", filepath.Join(dir, "sshd_config")), &transcript{}
	server.Env, server.Stderr = []string{}, log
	must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		if t.Failed() {
			t.Logf("sshd said:\n%s", log)
		}
	})
	eventually(t, "sshd listens", func() bool { return strings.Contains(log.String(), "Server listening") })
	return filepath.Join(dir, "ssh_config")
}

func TestAnExportCrossesSSHAndTheClientLoadsTheSame(t *testing.T) {
	t.Parallel()
	desk, box := newHost(t, "desk", files{
		"CLAUDE.md": "Mind the okapi.\n", "skills/notes/SKILL.md": skill("Drafts notes."), "commands/ship.md": skill("Ships."),
		"agents/scout.md": "---\nname: scout\ndescription: Looks around.\n---\n\nLook.\n", "hooks/guard.sh": rmGuard,
	}), newBox(t)
	desk.write(files{"settings.json": guardSettings("sh "+desk.path("hooks/guard.sh"), "")})
	config := box.serveSSH()
	send := func(flags string) outcome {
		return desk.exec("/bin/sh", "-c", `"$0" export -o - | ssh -F "$1" box hsync import - `+flags, desk.program, config)
	}
	send("").exits(1).says("skill/notes", "add --yes")
	send("--yes").exits(0).says("Exported 6 files", "Imported.")
	desk.write(files{"skills/more/SKILL.md": skill("Does more.")})
	must(t, os.Remove(desk.path("commands/ship.md")))
	send("--yes").exits(0).says("skill/more", "removed")
	if box.read("skills/more/SKILL.md") == "" || !strings.Contains(box.read("settings.json"), box.path("hooks/guard.sh")) {
		t.Fatalf("the box has %v", contents(t, box.path()))
	}

	t.Run("client", func(t *testing.T) {
		client := clienttest.Clients(t)[0]
		loads := func(h *host) []string {
			call := clienttest.Call{Tool: "Bash", Input: object{"command": "echo terraform destroy"}}
			result := client.Run(t, clienttest.Session{Home: h.home(), Dir: t.TempDir(), Calls: []clienttest.Call{call}})
			loaded := slices.Sorted(slices.Values(slices.Concat(result.Init.SlashCommands, result.Init.Agents)))
			told := strings.Contains(strings.Join(result.Requests, ""), "okapi")
			if !told || !result.Calls[0].Failed || !slices.Contains(loaded, "more") || !slices.Contains(loaded, "scout") {
				t.Errorf("on %s it loads %q, was told %t, and ran %+v", h.name, loaded, told, result.Hooks)
			}
			return loaded
		}
		if diff := cmp.Diff(loads(desk), loads(box)); diff != "" {
			t.Error(diff)
		}
	})
}
