package render

import (
	"cmp"
	"fmt"
	"slices"

	"hsync/agent/syncer"
)

// InstallPlan writes what each host's client would be told to do, in full, as that is what the owner agrees to.
func InstallPlan(p *Page, plan *syncer.Plan) {
	for _, host := range plan.Hosts {
		if !plan.CarriesOut() || !slices.ContainsFunc(host.Install, syncer.Install.ForClient) {
			continue
		}
		p.Heading("%s's client will", host.Host)
		width := slices.Max(mapped(host.Install, func(install syncer.Install) int { return len(install.Component()) }))
		for _, install := range host.Install {
			if install.ForClient() {
				p.line(plain.of("  %-6s ", install.Action), cyan.of("%-*s", width, install.Component()), dim.of("  %s", cmp.Or(install.Command, install.Note)))
			}
		}
		p.Blank()
	}
}

// Installs ends a sync with what the clients did, and with the commands for what is left. None is wrapped, so that it can
// be pasted.
func Installs(p *Page, plan *syncer.Plan, dryRun bool) {
	for _, host := range plan.Hosts {
		if len(host.Installed) > 0 {
			done := mapped(host.Installed, func(install syncer.Install) string {
				return pastTense[string(install.Action)] + " " + install.Component()
			})
			p.succeed("%s's client has %s. A session that is running there needs a restart.", host.Host, list(done))
		}
		if host.InstallUnknown != "" {
			p.warn("Cannot tell which plugins and MCP servers %s lacks (%s).", host.Host, host.InstallUnknown)
		}
	}
	planned, clientsCan := dryRun && plan.CarriesOut(), false
	var decisions []string
	for _, hosts := range groupBy(plan.Hosts, installScript) {
		var commands []syncer.Install
		for _, install := range hosts[0].Install {
			if install.ForClient() {
				commands = append(commands, install)
			} else if decision := install.Component() + " waits: " + install.Note; !slices.Contains(decisions, decision) {
				decisions = append(decisions, decision)
			}
		}
		if len(commands) > 0 && !planned {
			writeInstalls(p, hosts, commands)
			clientsCan = !plan.CarriesOut()
		}
	}
	for _, decision := range decisions {
		p.fail("%s", decision)
	}
	if behind := plan.Uninstalled(); len(behind) > 0 && !planned {
		p.warn("Plugins or MCP servers are still waiting on %s.%s", list(behind), when(clientsCan, " `hsync sync --install` has each client see to its own."))
	}
}

var pastTense = map[string]string{"add": "added", "change": "changed", "update": "updated", "remove": "removed"}

func installScript(host syncer.HostSync) (script string) {
	for _, install := range host.Install {
		install.Shell = "" // Most commands read the same in every shell.
		script += fmt.Sprintln(install)
	}
	return script
}

func writeInstalls(p *Page, hosts []syncer.HostSync, installs []syncer.Install) {
	inPowerShell := !slices.ContainsFunc(hosts, func(host syncer.HostSync) bool {
		return !slices.ContainsFunc(host.Install, func(install syncer.Install) bool { return install.Shell == "powershell" })
	})
	names := mapped(hosts, func(host syncer.HostSync) string { return host.Host })
	p.Blank()
	p.Heading("To do it by hand, run on %s%s", list(names), when(inPowerShell, ", in PowerShell"))
	for _, install := range installs {
		if note := joined("; ", slices.Compact([]string{install.Why, install.Note})...); note != "" {
			p.line(dim.of("  # %s %q: %s", install.Kind, install.Name, note))
		}
		if install.Command != "" {
			p.line(plain.of("  %s", install.Command))
		}
	}
	p.Blank()
}
