// Package settings holds the checks on settings files: what the client refuses, ignores or reads otherwise than meant,
// and what managed settings override.
package settings

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/internal/jsondoc"
	"hsync/internal/textual"
)

// All lists the checks.
var All = []*checks.Check{
	settingsEnvLiteral, settingsEnvRange, settingsMisspelt, settingsWrongScope, settingsRepeated, settingsHomeLocal,
	clientNewer, managedOff, managedUnusable, hooksDisabled, settingsSyntax, settingsBadValue, settingsUnknown,
}

var settingsSyntax = &checks.Check{
	ID:       "settings.syntax",
	Severity: checks.Critical,
	Title:    "A configuration file is not valid JSON",
	Cause: "The client reads strict JSON. A trailing comma, a comment, a conflict marker or an unescaped backslash makes it " +
		"discard the whole file, hooks and deny rules included, and `claude -p` says nothing.",
	Hint: "Mend the line named. The file must be plain JSON, saved as UTF-8.",
	Run: common.OnFaults(harness.BadSyntax, func(inv *harness.Inventory, f *harness.Fault) *checks.Finding {
		finding := &checks.Finding{
			Message: fmt.Sprintf("The client discards the whole file: %s.", f.Problem),
			Edits:   mendSyntax(inv, f),
		}
		if f.Location.Path == inv.StatePath() {
			finding.Severity, finding.Message = checks.Critical, fmt.Sprintf("The client will not start while its state file is corrupt: %s.", f.Problem)
			finding.Hint = "Mend the line named, or bring back a copy from the client's backups folder."
		}
		return finding
	}),
}

var settingsBadValue = &checks.Check{
	ID:       "settings.bad-value",
	Severity: checks.Critical,
	Title:    "A setting has a value the client refuses",
	Cause: "Most settings are checked by type, and one bad value, such as a quoted number or an unknown permission mode, " +
		"makes the client discard the whole file. A few are only ignored.",
	Hint: "Give the setting a value of the kind named, or remove it.",
	Run: common.OnFaults(harness.BadValue, func(_ *harness.Inventory, f *harness.Fault) *checks.Finding {
		return &checks.Finding{
			Key: f.Node.Name(), Severity: checks.Medium.If(f.Loss == harness.LosesEntry),
			Message: fmt.Sprintf("%s %s, so %s.", common.SubjectOf(f.Node), f.Problem, common.Outcome(f, "the client ignores it")),
			Edits:   repair.Value(f.Location.Path, f.Doc, f.Node, repair.IntendedValue(f)),
		}
	}),
}

var (
	stringOrLastComma = textual.Lazy(`"(?:[^"\\\n]|\\.)*"|,\s*[}\]]`)
	escape            = textual.Lazy(`\\.`)
)

// mendSyntax removes trailing commas, doubles the backslashes of a Windows path and re-encodes UTF-16, and offers the
// result only if it parses. It leaves comments alone, as they are the owner's words.
func mendSyntax(inv *harness.Inventory, f *harness.Fault) []checks.Edit {
	p := f.Location.Path
	data, err := inv.ReadFile(p)
	if err != nil || p == inv.StatePath() {
		return nil
	}
	text := data
	if f.Syntax.Cause == jsondoc.UTF16BE || f.Syntax.Cause == jsondoc.UTF16NoBOM {
		text = repair.FromUTF16(data)
	}
	text = stringOrLastComma().ReplaceAllFunc(text, func(token []byte) []byte {
		switch {
		case token[0] == ',':
			return token[1:]
		case json.Valid(token):
			return token
		}
		return escape().ReplaceAllFunc(token, func(pair []byte) []byte {
			if pair[1] == '"' || pair[1] == '\\' {
				return pair
			}
			return []byte{'\\', '\\', pair[1]}
		})
	})
	if _, err := jsondoc.Parse(text); err != nil {
		return nil
	}
	return []checks.Edit{{Path: p, End: len(data), Text: string(text)}}
}

var settingsEnvLiteral = &checks.Check{
	ID:       "settings.env-not-expanded",
	Severity: checks.Medium,
	Title:    "A value in env is not expanded",
	Cause:    "The client passes each value of env on exactly as written. $HOME, ${NAME} and ~ stay as they are, and a PATH that ends in $PATH loses every other program.",
	Hint:     "Write the value in full, or export it from your shell's profile or a SessionStart hook.",
	Run: common.OnSettings(func(_ *harness.Inventory, file *harness.Settings, report checks.Report) {
		for _, value := range file.Get("env").Members() {
			name := value.Key()
			finding := checks.Finding{At: common.LineOf(file.Component, value), Key: name, Evidence: "env." + name, Severity: checks.High.If(strings.EqualFold(name, "PATH"))}
			switch {
			case common.ReadByShell().MatchString(name) || common.IsParked(name):
				continue
			case common.AnyVariable().MatchString(value.Text()):
				finding.Message = fmt.Sprintf("%s reaches programs with the variable in it unexpanded.", name)
			case common.LeadingTilde().MatchString(value.Text()):
				// Some programs expand it themselves.
				finding.Status, finding.Message = checks.Warn, fmt.Sprintf("%s reaches programs with a literal ~, which most take for a folder of that name.", name)
			default:
				continue
			}
			report(finding)
		}
	}),
}

var settingsEnvRange = &checks.Check{
	ID:       "settings.env-out-of-range",
	Severity: checks.Medium,
	Title:    "A variable's value is out of the client's range",
	Cause:    "The client moves a number that is out of range to the nearest limit, or ignores it. The compaction window counts tokens, so 80 is not 80 per cent.",
	Hint:     "Give a number in the range named.",
	Run: common.OnSettings(func(inv *harness.Inventory, file *harness.Settings, report checks.Report) {
		for _, value := range file.Get("env").Members() {
			shape := inv.Schema.Variables[value.Key()]
			if shape == nil || common.IsEmpty(value) || common.AnyVariable().MatchString(value.Text()) {
				continue
			}
			if number, ok := amountOf(inv.Schema, value); !ok || number < *shape.Min || number > *shape.Max {
				report(checks.Finding{
					At: common.LineOf(file.Component, value), Key: value.Key(),
					Message: fmt.Sprintf("%s must be a number from %.0f to %.0f, so the client uses another value.", value.Key(), *shape.Min, *shape.Max),
				})
			}
		}
	}),
}

// amountOf reads 200000 and "200,000" alike, and "200k" too if the client does.
func amountOf(schema *client.Schema, value *jsondoc.Node) (float64, bool) {
	if value.Kind() == jsondoc.Number {
		return value.Number(), true
	}
	text := strings.NewReplacer(",", "", "_", "", "%", "").Replace(strings.ToLower(strings.TrimSpace(value.Text())))
	if schema.Does(client.ShortAmounts) {
		text = strings.NewReplacer("k", "e3", "m", "e6").Replace(text)
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}
