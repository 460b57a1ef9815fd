package hookio

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/script"
	"hsync/internal/textual"
)

const payloadName = `(?:tool_?(?:[iI]nput|[rR]esponse|[nN]ame)|tool|input|event|file_?[pP]aths?|files?|file_?[nN]ame|prompt|command|message)(?:\.\w+)*`

var (
	// template is a stand-in for part of the payload, as other tools' hooks have them.
	template = textual.Lazy(`\{\{ ?` + payloadName + ` ?\}\}|^\{` + payloadName + `\}$`)
	// fieldPath is the place of a field in the payload, with nothing around it.
	fieldPath = textual.Lazy(`^tool_(?:input|response)\.\w+$`)
)

// reportTemplates finds a command line that expects the client to put the payload's values into its words.
func (h hook) reportTemplates() {
	line := h.Scripts[0]
	for _, call := range h.Calls {
		if call.Site.Script != line || textual.Among(call.Name, "jq jaq gojq yq jp grep rg sed awk xargs parallel") {
			continue
		}
		for _, arg := range call.Args {
			word := cmp.Or(template().FindString(arg.Text), fieldPath().FindString(arg.Text))
			if word != "" && !h.mayFillIn(word) {
				h.report(call.Site, checks.Finding{
					Key: word, Severity: h.ifGuard(), Hint: h.inputHint(),
					Message: fmt.Sprintf("The client fills nothing into a command, so %s gets %s as written.", call.Name, word),
				})
				return
			}
		}
	}
}

// mayFillIn reports whether the hook may itself put a value in the place of a word.
func (h hook) mayFillIn(word string) bool {
	if slices.ContainsFunc(h.Calls, func(call *script.Call) bool { return textual.Among(call.Name, "xargs parallel") }) {
		return true
	}
	signs := []string{"split", "Split", "jq "}
	if strings.HasPrefix(word, "{") {
		signs = []string{word, "{{", `\{`, ".format"}
	}
	return slices.ContainsFunc(h.Scripts, func(s *script.Script) bool {
		return s.IsFile() && (s.Unfollowed() != "" || s.Says(signs...) && h.readsPayload())
	})
}
