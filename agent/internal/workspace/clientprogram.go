package workspace

import "hsync/checks/probe"

// ClientProgram is this host's client, if it has one that is not the harness's own code.
func (w *Workspace) ClientProgram() string {
	return probe.New(probe.Options{Home: w.State.Home, HarnessDir: w.State.HarnessDir, Env: append(w.State.Environ(), clientChoice())}).ClientProgram()
}
