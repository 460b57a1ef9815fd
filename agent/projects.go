package agent

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"hsync/agent/internal/local"
)

// Projects lists the workspaces that this host's doctor covers besides the user harness.
func (h *Host) Projects() ([]string, error) {
	config, err := h.machine.Config()
	return orEmpty(config.Projects), err
}

// AddProject makes the doctor, the digest and gates cover a workspace.
func (h *Host) AddProject(dir string) error {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = local.RequireFolder("project folder", dir)
	}
	if err != nil {
		return err
	}
	return h.machine.Configure(func(config *local.Config) {
		if !slices.Contains(config.Projects, dir) {
			config.Projects = append(config.Projects, dir)
		}
	})
}

// RemoveProject forgets a workspace, which need not exist any more.
func (h *Host) RemoveProject(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if projects, err := h.Projects(); !slices.Contains(projects, dir) {
		return cmp.Or(err, fmt.Errorf("%s is not a registered project: `hsync project list` shows them", dir))
	}
	return h.machine.Configure(func(config *local.Config) {
		config.Projects = slices.DeleteFunc(config.Projects, func(project string) bool { return project == dir })
	})
}
