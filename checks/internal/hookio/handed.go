package hookio

import (
	"maps"
	"slices"

	"hsync/checks/facts"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/memo"
)

// parameter is one of a function's, by position. Its result is at -1. Functions and methods go by their bare name.
type parameter struct {
	function string
	position int
}

// handed follows the payload from one function to the next, and from module to module.
type handed struct {
	// known is what the last pass over the scripts found, and seen what this one has so far.
	known, seen map[parameter]role
	// hidden holds, under the token where a function ends, the roles that its parameters' names had outside it.
	hidden map[int]map[string]role
}

// maxHandovers is how many calls deep the payload is followed.
const maxHandovers = 5

// handedFields lists the fields that the hook's code reads. Hooks that share a trace share the work.
func (h hook) handedFields(read func(*script.Script, *handed) []field) []field {
	if !slices.ContainsFunc(h.Scripts, func(s *script.Script) bool { return s.Code != nil }) {
		return nil
	}
	type key struct {
		system  facts.OS
		command string
	}
	type kept struct {
		trace  *script.Script
		fields []field
	}
	isCurrent := func(k kept) bool { return k.trace == h.Scripts[0] }
	return memo.Get(h.subject.Harness.Memo(), key{h.subject.Facts.OS, h.Command.Text}, isCurrent, func() kept {
		return kept{h.Scripts[0], settledFields(h.Scripts, read)}
	}).fields
}

// settledFields runs read over each script until the roles of all parameters are settled. It is to call visit for each token.
func settledFields(scripts []*script.Script, read func(*script.Script, *handed) []field) (found []field) {
	h := &handed{}
	for range maxHandovers {
		found, h.seen = nil, map[parameter]role{}
		for _, s := range scripts {
			if s.Code != nil {
				h.hidden = map[int]map[string]role{}
				found = append(found, read(s, h)...)
			}
		}
		maps.DeleteFunc(h.seen, func(_ parameter, r role) bool { return r == 0 })
		if maps.Equal(h.known, h.seen) {
			break
		}
		h.known = h.seen
	}
	return found
}

// visit gives roles to the parameters of a function that starts at token i, and notes what a call there hands over.
func (h *handed) visit(s *script.Script, i int, roles map[string]role) {
	e := s.Code.Tokens
	if i == 0 {
		for p, r := range h.known {
			if p.position < 0 {
				roles[p.function] = r
			}
		}
	}
	if len(h.known) > 0 {
		maps.Copy(roles, h.hidden[i])
		for _, r := range s.Code.Regions[i] {
			if r.Kind == code.Function {
				h.enter(r.Name, r.Params, r.To, roles)
			}
		}
	}
	if e.Is(i, "return") && i+1 < len(e) && s.Reaches(i) {
		h.noteResult(s, i, roles)
	}
	if !e.Is(i+1, "(") || s.Code.Calls[i] == nil || !s.Reaches(i) {
		return
	}
	call := s.Code.Calls[i]
	if body := e.Next(i + 1); s.Language == code.JavaScript && e.Is(body, "{") {
		h.enter(call.Method(), firstWords(call.Args), e.Next(body), roles) // It is a method's heading.
		return
	}
	for position, arg := range call.Args {
		h.note(parameter{call.Method(), position}, roleOf(s, arg, roles))
	}
}

func firstWords(args []code.Expr) []string {
	words := make([]string, len(args))
	for i, arg := range args {
		if len(arg) > 0 {
			words[i] = arg[0].Text
		}
	}
	return words
}

func (h *handed) enter(function string, params []string, end int, roles map[string]role) {
	for position, name := range params {
		if r := h.known[parameter{function, position}]; r != 0 {
			if h.hidden[end] == nil {
				h.hidden[end] = map[string]role{}
			}
			h.hidden[end][name], roles[name] = roles[name], r
		}
	}
}

// note leaves a parameter without a role if it is given different things.
func (h *handed) note(p parameter, r role) {
	if earlier, called := h.seen[p]; called && earlier != r {
		r = 0
	}
	h.seen[p] = r
}

func (h *handed) noteResult(s *script.Script, i int, roles map[string]role) {
	r := roleOf(s, s.Code.Tokens[i+1:s.Code.End(i+1)], roles)
	if r == 0 {
		return
	}
	for _, region := range s.Code.Around(i) {
		if region.Kind == code.Function {
			h.note(parameter{region.Name, -1}, r)
			return
		}
	}
}
