package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hsync/internal/clienttest"
)

func TestTheBundlesWorkInTheRealClient(t *testing.T) {
	t.Parallel()
	for _, client := range clienttest.Clients(t) {
		t.Run(client.Version, func(t *testing.T) {
			t.Parallel()
			mac, pc := bundledPair(t)
			mac.run(0, "install", "doctor", "--hold-merges", "--yes")
			mac.run(0, "install", "lean", "--window", "150k", "--yes")
			mac.repository(healthy)
			mac.branch("news", noTwin)
			mac.branch("whole", noTwin.with(theTwin))
			pc.write(nameless)
			eventually(t, "pc is red", func() bool { return strings.Contains(mac.hook("statusline", payload{}), "fleet red: pc") })
			pc.killAgent()
			mac.killAgent()
			pc.remove("agents")

			// The PC's agent moves into the client's namespace.
			session := clienttest.Session{
				Home: mac.home(), Dir: mac.dir, Env: mac.command("").Env, Tokens: 80_000,
				Beside: slices.Concat([]string{"/usr/bin/env"}, pc.command("").Env, []string{pc.program, "agent"}),
				Flags:  []string{"--add-dir", mac.home()},
				Calls: []clienttest.Call{
					{Tool: "Bash", Input: payload{"command": "git merge news"}},
					{Tool: "Bash", Input: payload{"command": "git merge whole"}},
					{Tool: "Write", Input: payload{"file_path": filepath.Join(mac.root, "dotfiles", "nameless.md"), "content": nameless["agents/scout.md"]}},
				},
			}
			// The client asks before any write below .claude, so the agents lie elsewhere, as in a dotfiles repository.
			must(t, os.Rename(mac.path("agents"), filepath.Join(mac.root, "dotfiles")))
			must(t, os.Symlink(filepath.Join(mac.root, "dotfiles"), mac.path("agents")))
			first := client.Run(t, session)
			saysAll(t, strings.Join(first.Init.Agents, " ")+" "+strings.Join(first.Init.SlashCommands, " "),
				"scout", "worker", "reviewer", "harness-doctor", "task-ledger", "usage-check")
			saysAll(t, first.Requests[0], "red when last heard on pc", "Keep the conversation small")
			saysAll(t, first.Requests[len(first.Requests)-1], "hsync holds this merge", "twin.missing", "with your edit of agents/nameless.md")
			if !first.Calls[0].Failed || first.Calls[1].Failed {
				t.Errorf("the merges went %+v", first.Calls)
			}
			mac.git("merge-base", "--is-ancestor", "news", "main").exits(1)
			mac.git("merge-base", "--is-ancestor", "whole", "main").exits(0)

			session.Calls, session.Beside, session.Flags = nil, nil, []string{"--continue"}
			for _, turn := range []struct{ prompt, want string }{
				{"on", "80k of 150k tokens. Finish the task at hand"}, {"more", "Hand off now"}, {"no-handoff", "45k tokens are left"},
			} {
				session.Prompt, session.Tokens = turn.prompt, 104_995
				saysAll(t, strings.Join(client.Run(t, session).Requests, ""), turn.want)
			}
		})
	}
}
