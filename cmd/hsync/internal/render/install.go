package render

import (
	"fmt"

	"hsync/agent"
)

// Installs writes the commands that each host should run. None is wrapped, so that it can be pasted.
func (p *Page) Installs(plan *agent.SyncPlan) {
	for _, host := range plan.Hosts {
		if host.InstallUnknown != "" {
			p.Warnings([]string{fmt.Sprintf("Cannot tell which plugins and MCP servers %s lacks (%s).", host.Host, host.InstallUnknown)})
		}
		if len(host.Install) == 0 {
			continue
		}
		p.Blank()
		p.Heading("To install what %s lacks, run there%s", host.Host, when(host.Install[len(host.Install)-1].Shell == "powershell", ", in PowerShell"))
		for _, install := range host.Install {
			if install.Note != "" {
				p.line(dim.of("  # %s %q: %s", install.Kind, install.Name, install.Note))
			}
			if install.Command != "" {
				p.line(plain.of("  %s", install.Command))
			}
		}
	}
}
