package shell

import (
	"strings"

	"hsync/checks"
	"hsync/checks/script"
	"hsync/internal/jsondoc"
)

// findHomesInJSON reports another machine's home in an argument that is JSON, where no trace sees a path.
func findHomesInJSON(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	host := subject.Facts
	for _, call := range trace.Calls {
		for _, arg := range call.Args {
			// What a builtin prints may be only an example.
			if call.Builtin || arg.Origin != script.Written || strings.IndexAny(arg.Text, "{[") != 0 {
				continue
			}
			for value := range jsondoc.RootOf([]byte(arg.Text)).All() {
				home := script.Value{Text: value.Text()}.WrittenHome()
				if home == "" || len(value.Text()) == len(home) || host.Stock && systemOf(home) == host.OS || script.IsOwnHome(subject.Harness, host, home) {
					continue
				}
				report(checks.Finding{
					At: call.Site.Location(), Key: call.Name + " " + value.Name(), Severity: checks.Medium, Status: checks.Warn,
					Message: home + " is another machine's home, so " + call.Name + " is handed a path that is not here.",
					Hint:    "Build the JSON from this host's home, or give a path that is relative.",
				})
			}
		}
	}
}
