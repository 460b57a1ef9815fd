package hookio

import (
	"slices"

	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

// always reports whether every sound run of the hook comes to a site. A trace's own "certain" is weaker: it holds
// after a branch that leaves early, and inside a loop.
func (h hook) always(site script.Site) bool {
	// A library may end the process, and one that was not read may do anything.
	if slices.ContainsFunc(h.Scripts, func(s *script.Script) bool {
		return s != site.Script && (s.Start == script.Imported && s.Says("exit") || s.Start == script.Sourced && s.Source == "")
	}) {
		return false
	}
	for ; site.Script != nil; site = site.Script.From {
		s := site.Script
		if s.Code != nil && !alwaysInCode(s, s.Code.At(site.Start), maxCallers) || s.Shell != nil && !h.alwaysInShell(site) {
			return false
		}
	}
	return true
}

func (h hook) alwaysInShell(site script.Site) bool {
	for _, call := range h.Calls {
		switch {
		case call.Site.Script == site.Script && call.Site.Start <= site.Start && site.Start < call.Site.End:
			return call.Certain
		case textual.Among(call.Name, "exit return") && !call.Captured && !exitsWith(call, "2") && !h.followsProbe(call):
			return false
		case call.Fatal && textual.Among(call.Name, "[ test grep"), replacesShell(call):
			return false
		}
	}
	return false
}

func replacesShell(call *script.Call) bool { return call.Name == "exec" && len(call.Args) > 0 }

func exitsWith(call *script.Call, status string) bool {
	return len(call.Args) == 1 && call.Args[0].Text == status
}

// followsProbe holds for the exit in "command -v jq || exit 0", which a host that has the program never takes.
func (h hook) followsProbe(exit *script.Call) bool {
	at := slices.Index(h.Calls, exit)
	return at > 0 && h.Calls[at-1].Probe && !exit.Certain
}

// maxCallers bounds the way up from a function to the top of its script.
const maxCallers = 4

func alwaysInCode(s *script.Script, at, callers int) bool {
	if at >= len(s.Code.Tokens) || !s.Surely(at) || callers == 0 {
		return false
	}
	if from, _ := s.Code.Statement(at); s.Code.Tokens[from:at].Has("||", "&&", "and", "or") {
		return false
	}
	for _, region := range s.Code.Around(at) {
		switch {
		case region.Kind == code.Function:
			return !mayLeave(s, region, at) && alwaysCalled(s, region.Name, callers-1)
		case region.Kind == code.Handler, region.Kind == code.Block && !runsOnce(s, region):
			return false
		}
	}
	return !mayLeave(s, &code.Region{}, at)
}

func alwaysCalled(s *script.Script, function string, callers int) bool {
	e := s.Code.Tokens
	return slices.ContainsFunc(e.Find(function), func(i int) bool {
		return !e.Is(i-1, "def", "function") && !e.Is(i+1, "=") && alwaysInCode(s, i, callers)
	})
}

var onceOnly = textual.Lazy(`^(?:async )?with |^finally|\.(?:on|once)\(\s*["'](?:end|close)["']|\.then\(|^\(async|^\(\(\)`)

// runsOnce tells an object, a with block or the callback for the end of stdin from a loop.
func runsOnce(s *script.Script, block *code.Region) bool {
	if block.From == 0 {
		return false
	}
	if e := s.Code.Tokens; s.Language != code.Python && e.Is(block.From, "{") && e.Is(block.From-1, "(", "=", ",", ":", "@", "return") {
		return true
	}
	from, _ := s.Code.Statement(block.From - 1)
	return onceOnly().MatchString(s.ExprSite(s.Code.Tokens[from:block.From]).Text())
}

// mayLeave reports whether a function, or the top of the script, can end in good order before it comes to a token.
func mayLeave(s *script.Script, function *code.Region, at int) bool {
	e := s.Code.Tokens
	for i := range e {
		if e[i].Kind != code.Name || !e[i].Is("return", "exit", "_exit", "SystemExit", "quit") || !s.Reaches(i) || s.Code.Inside(i, code.Handler) {
			continue
		}
		owner := functionAround(s, i)
		before := i < at && s.Code.End(i) <= at && (owner == function || owner == nil && function.To == 0)
		// A helper that exits may be called from anywhere.
		inHelper := owner != nil && owner != function && !e[i].Is("return") && !slices.Contains(s.Code.Around(at), owner)
		if (before || inHelper) && !e.Is(i+1, "2") && !e.Is(i+2, "2") {
			return true
		}
	}
	return false
}

func functionAround(s *script.Script, i int) *code.Region {
	for _, region := range s.Code.Around(i) {
		if region.Kind == code.Function {
			return region
		}
	}
	return nil
}

// reachesClient reports whether a script's stdout is the client's. What code starts has an output of its own.
func reachesClient(s *script.Script) bool {
	for call := s.Caller; call != nil; call = call.Site.Script.Caller {
		if call.Captured || call.Node == nil && call.Site.Script.Start != script.CommandLine {
			return false
		}
	}
	return !s.Says("exec >", "exec 1>", "exec &>", "stdout = sys.stderr", "stdout = open", "redirect_stdout")
}

// decides reports whether a script's exit status can become the command's.
func decides(s *script.Script) bool {
	for s.Start == script.Sourced && s.From.Script != nil {
		s = s.From.Script
	}
	return s.Caller == nil || s.Caller.Decides
}
