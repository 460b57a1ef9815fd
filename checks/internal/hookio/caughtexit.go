package hookio

import (
	"slices"

	"hsync/checks"
	"hsync/checks/script"
	"hsync/checks/script/code"
)

// reportCaughtExits is for an exit 2 that never leaves a Python script, since sys.exit raises and a bare except catches that.
func (h hook) reportCaughtExits(s *script.Script, acts []act) {
	if s.Language != code.Python {
		return
	}
	for _, exit := range acts {
		call := codeCallAt(exit.site)
		if exit.status != "2" || call == nil || call.Method() == "_exit" {
			continue
		}
		if at := catchAll(s.Code, call.At); at >= 0 && !h.repliesWithDenial() {
			handler := s.ExprSite(s.Code.Tokens[at : at+1])
			finding := checks.Finding{
				Key: "except", Severity: checks.Critical.If(h.Guards()), Hint: "Write `except Exception:`, which lets sys.exit through.",
				Message: "This bare except also catches sys.exit(2), so the refusal blocks nothing.",
			}
			if onlyRefuses(acts, exit) {
				finding.Edits = h.patch(replace(handler, "except Exception"))
			}
			h.report(handler, finding)
		}
	}
}

// catchAll finds the bare except around a token that lets the script end well. It is -1 for none.
func catchAll(f *code.File, at int) int {
	e := f.Tokens
	around := f.Around(at)
	inner := slices.IndexFunc(around, func(r *code.Region) bool { return r.Kind == code.Try || r.Kind == code.Function })
	if inner < 0 || around[inner].Kind != code.Try || e.Has("SystemExit", "BaseException") {
		return -1
	}
	for next := around[inner].To; e.Is(next, "except"); {
		from := next + e[next:].Index(":") + 1
		if from == next || len(f.Regions[from]) == 0 {
			break
		}
		handler := f.Regions[from][0]
		if from == next+2 && endsWell(e, handler) {
			return next
		}
		next = handler.To
	}
	return -1
}

// endsWell reports whether a handler exits with 0, or passes with no other refusal to follow.
func endsWell(e code.Expr, handler *code.Region) bool {
	body := e[handler.From:handler.To]
	if body.Has("raise", "if") {
		return false
	}
	return len(body.Find("exit", "(", "0", ")")) > 0 || len(body) == 1 && body.Is(0, "pass") && !e[handler.To:].Has("2")
}
