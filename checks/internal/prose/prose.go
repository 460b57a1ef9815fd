// Package prose tells words that a hook means for the model from its log.
package prose

import (
	"strings"

	"hsync/internal/textual"
)

var (
	advice = textual.Lazy(`(?i)\b(remember|remind(er)?|consider|please|should|must|make sure|be sure|ensure|don.?t|do not|avoid|prefer|you|your|` +
		`warning|important|tip|hint|suggest\w*|recommend\w*|time to)\b|^\W*(note\b|run |use |check |update |always |never )`)
	logged = textual.Lazy(`(?i)\b(\w{3,}ed|\w{3,}ing|done|ok|complete|success\w*|ready|ran|found|no)\b`)
)

// Advises reports whether a line tells its reader what to do or to mind.
func Advises(line string) bool { return advice().MatchString(line) }

// States reports whether a line is a sentence, and no report of progress.
func States(line string) bool { return len(strings.Fields(line)) > 2 && !logged().MatchString(line) }
