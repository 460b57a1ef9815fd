package render

import (
	"slices"

	"hsync/agent/filediff"
	"hsync/agent/gate"
	"hsync/agent/syncer"
	"hsync/checks/catalog"
)

// writePackages says how to install what the manifests declare that a host has just been given.
func writePackages(p *Page, host syncer.HostSync, report *gate.Report) {
	if report == nil || !host.Applied {
		return
	}
	for _, verdict := range report.Verdicts {
		for _, result := range verdict.Results {
			arrived := func(change filediff.File) bool { return change.Path == result.Path }
			if verdict.Host == host.Host && result.ID == catalog.MissingPackages.ID && result.Waived == "" && slices.ContainsFunc(host.Changes, arrived) {
				p.warn("The packages of %s do not travel, and have to be installed on %s. %s", result.Path, host.Host, result.Hint)
			}
		}
	}
}
