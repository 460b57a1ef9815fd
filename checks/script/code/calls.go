package code

import (
	"maps"
	"slices"
	"strings"

	"hsync/internal/lists"
)

// Call is a call of a function or method, or a PowerShell command.
type Call struct {
	// Name is the dotted name, such as subprocess.run. It starts with a dot when the receiver is more than a name.
	// PowerShell's are in lower case, and include the operators & and . with the target as first argument.
	Name     string
	Receiver Expr
	Args     []Expr
	// Keywords holds Python's named arguments and the fields of a JavaScript options object.
	Keywords map[string]Expr
	// Command marks PowerShell's form without brackets.
	Command bool
	// Whole is the call from its receiver to its last token.
	Whole Expr
}

// Method is the last part of the name.
func (c *Call) Method() string { return c.Name[strings.LastIndexByte(c.Name, '.')+1:] }

func (f *File) findCalls() {
	e := f.Tokens
	for i := range e {
		switch {
		case f.Language == PowerShell && f.startsCommand(i):
			f.Calls[i] = ParseCommand(e[i:f.End(i)])
		case f.Language == Python && e[i].Is("import", "from") && f.StartsStatement(i):
			f.pythonImport(i)
		case f.Language == JavaScript && e[i].Is("import", "from") && i+1 < len(e) && e[i+1].Kind == String:
			f.Imports[i] = []string{e[i+1].Text}
		case e[i].Kind == Name && e.Is(i+1, "(") && !e[i].Is(keywords...) && !e.Is(i-1, "def", "function", "class"):
			f.Calls[i] = f.call(i)
		}
	}
}

// CallsIn lists, in order, the calls in code that a string interpolates.
func (f *File) CallsIn(e Expr) []*Call {
	if len(e) == 0 || len(e) == 1 && (f.Language != PowerShell || !IsCommand(e)) {
		return nil
	}
	inner := &File{Language: f.Language, Tokens: e, Calls: map[int]*Call{}, Imports: map[int][]string{}, aliases: maps.Clone(f.aliases)}
	inner.findCalls()
	return lists.Map(slices.Sorted(maps.Keys(inner.Calls)), func(i int) *Call { return inner.Calls[i] })
}

func (f *File) call(i int) *Call {
	e := f.Tokens
	from := f.chain(i)
	c := &Call{Name: e[i].Text, Whole: e[from:e.Next(i+1)]}
	if from < i {
		c.Receiver = e[from : i-1]
	}
	for ; i >= from+2 && e[i-2].Kind == Name; i -= 2 {
		c.Name = e[i-2].Text + "." + c.Name
	}
	if i > from {
		c.Name = "." + c.Name
	}
	c.Name = f.FullName(c.Name)
	c.Args, c.Keywords = Arguments(c.Whole.Inside(len(c.Receiver) + min(len(c.Receiver), 1) + 1))
	return c
}

// Arguments splits what stands between a call's brackets.
func Arguments(list Expr) (args []Expr, named map[string]Expr) {
	named = map[string]Expr{}
	for _, arg := range list.Split(",") {
		if arg.Is(1, "=") {
			named[arg[0].Text] = arg[2:]
			continue
		}
		args = append(args, arg)
		if !arg.Is(0, "{") {
			continue
		}
		for _, field := range arg.Inside(0).Split(",") {
			if field.Is(1, ":") {
				named[field[0].Text] = field[2:]
			}
		}
	}
	return args, named
}

func (f *File) startsCommand(i int) bool {
	e := f.Tokens
	return (f.StartsStatement(i) || e.Is(i-1, "|", "(", "=", "&&", "||", "return")) && !e.Is(i+1, "=") && IsCommand(e[i:])
}

// IsCommand reports whether PowerShell reads a statement as a command, rather than as an expression or a keyword.
func IsCommand(e Expr) bool {
	switch {
	case len(e) == 0:
		return false
	case e[0].Kind == String:
		return e[0].bare
	case e[0].Kind == Punct:
		return e[0].Is("&", ".")
	}
	return !strings.ContainsAny(e[0].Text[:1], "$-0123456789") && !e[0].Is(keywords...) &&
		!e[0].Is("elseif", "try", "finally", "foreach", "param", "do", "begin", "process", "end", "default", "break", "continue")
}

// ParseCommand splits a PowerShell command, up to the first pipe or chain operator, into its arguments.
func ParseCommand(e Expr) *Call {
	if i := e.Index("|", "&&", "||"); i > 0 {
		e = e[:i]
	}
	c := &Call{Name: e[0].Text, Command: true, Whole: e}
	i := 1
	if e[0].Kind == String {
		c.Name, i = "&", 0
	}
	for i < len(e) {
		from := i
		for i = e.Next(i); i < len(e) && e[i].Start == e[i-1].End; {
			i = e.Next(i)
		}
		c.Args = append(c.Args, e[from:i])
	}
	return c
}

func (f *File) pythonImport(i int) {
	e := f.Tokens
	end := i + 1
	for end < len(e) && !e[end].Is(";") && !e[end].First {
		end = e.Next(end)
	}
	list, prefix := e[i+1:end], ""
	if at := list.Index("import"); at >= 0 {
		prefix = joined(list[:at])
		f.Imports[i] = []string{prefix}
		if !strings.HasSuffix(prefix, ".") {
			prefix += "."
		}
		if list = list[at+1:]; list.Is(0, "(") {
			list = list.Inside(0)
		}
	}
	for _, item := range list.Split(",") {
		sides := item.Split("as")
		if len(sides) == 0 {
			continue
		}
		full := prefix + joined(sides[0])
		f.Imports[i] = append(f.Imports[i], full)
		f.aliases[joined(sides[len(sides)-1])] = full
	}
}

func joined(e Expr) string {
	return strings.Join(lists.Map(e, func(t Token) string { return t.Text }), "")
}
