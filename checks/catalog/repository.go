package catalog

import "hsync/checks"

// NotInRepository has no Run, since only `hsync check` is confined to a repository.
var NotInRepository = &checks.Check{
	ID:       "file.not-judged",
	Severity: checks.Medium,
	Title:    "A path's content is not in the repository",
	Cause:    "`hsync check` reads nothing outside the repository: no submodule, no link that leads out of it, and no file that a template makes.",
	Hint:     "Run `hsync doctor` on a machine that has it.",
}

// LinkInRepository has no Run, since only `hsync check` knows that files will be cloned.
var LinkInRepository = &checks.Check{
	ID:       "link.in-repository",
	Severity: checks.Medium,
	Title:    "A link may not outlast a clone on Windows",
	Cause:    "Git for Windows comes with core.symlinks off. The client then loads or runs the one line that names the link's target.",
	Hint:     "Put the real file or folder there. In CLAUDE.md, write @ before the path to import it.",
}

// BadMarketplace has no Run, since only `hsync check` reads a marketplace as its owner.
var BadMarketplace = &checks.Check{
	ID:       "plugin.bad-marketplace",
	Severity: checks.High,
	Title:    "A marketplace, or one of its entries, is refused",
	Cause: "marketplace.json needs a name with no spaces, an owner and a list of plugins. Each entry needs a name and a source, " +
		"and a source in the same repository is a folder, written with ./ in front.",
	Hint: "Mend the value named. `claude plugin validate` checks a marketplace's folder.",
}
