package shell

import (
	"cmp"
	"slices"
	"strings"

	"hsync/checks/internal/repair"
	"hsync/internal/textual"
)

// splitDate parts the arguments that both families take alike from the rest, which it joins with tabs.
func splitDate(w written) (utc, format []string, rest string) {
	var others []string
	for i, word := range w.words {
		switch {
		case word == "-u":
			utc = []string{word}
		case strings.HasPrefix(unquoted(word), "+") && (i == 0 || !textual.Among(w.words[i-1], "-d --date -v")):
			format = []string{word}
		default:
			others = append(others, word)
		}
	}
	return utc, format, strings.Join(others, "\t")
}

const amount = `(\d+|\$\w+|\$\{\w+\})`

// dateUnits leaves out months and years, since the two families end a short month differently.
var dateUnits = map[string]string{"second": "S", "minute": "M", "hour": "H", "day": "d", "week": "w"}

var (
	gnuDate     = textual.Lazy(`^(?:-d\t?|--date[=\t])([^\t]+)$`)
	gnuEpoch    = textual.Lazy(`^@` + amount + `$`)
	gnuRelative = textual.Lazy(`^([+-]?)` + amount + ` (second|minute|hour|day|week)s?( ago)?$`)
	onlyGNUTime = textual.Lazy(`%[\d:]|%[NPq]`)
)

// dateForBSD knows seconds since the epoch and distances from now. Any other text only GNU's date can read.
func dateForBSD(w written) []repair.Change {
	utc, format, rest := splitDate(w)
	option := gnuDate().FindStringSubmatch(rest)
	if option == nil || strings.Contains(option[1], "'") && strings.Contains(option[1], "$") || onlyGNUTime().MatchString(strings.Join(format, "")) {
		return nil
	}
	when := unquoted(option[1])
	when = cmp.Or(map[string]string{"yesterday": "1 day ago", "tomorrow": "1 day"}[when], when)
	if epoch := gnuEpoch().FindStringSubmatch(when); epoch != nil {
		return w.orElse(slices.Concat(utc, []string{"-r", quotedIfNeeded(epoch[1])}, format)...)
	}
	relative := gnuRelative().FindStringSubmatch(when)
	if relative == nil {
		return nil
	}
	sign, count := "+", relative[2]
	if (relative[1] == "-") != (relative[4] != "") {
		sign = "-"
	}
	if strings.HasPrefix(count, "$") {
		count = "${" + strings.Trim(count, "${}") + "}"
	}
	return w.orElse(slices.Concat(utc, []string{quotedIfNeeded("-v" + sign + count + dateUnits[relative[3]])}, format)...)
}

func quotedIfNeeded(text string) string {
	if strings.ContainsAny(text, "$ ") {
		return `"` + text + `"`
	}
	return text
}

var (
	bsdEpoch    = textual.Lazy(`^(?:-r\t|-j\t-f\t%s\t|-jf\t%s\t)` + amount + `$`)
	bsdRelative = textual.Lazy(`^-v\t?([+-])` + amount + `([SMHdw])$`)
	bsdParsed   = textual.Lazy(`^(?:-j\t-f|-jf)\t(?:%Y-%m-%d|%F)[T ](?:%H:%M:%S|%T)(Z?)\t\$\{?(\w+)\}?$`)
)

func dateForGNU(w written) []repair.Change {
	utc, format, rest := splitDate(w)
	rest = unquoted(rest)
	var when string
	if epoch := bsdEpoch().FindStringSubmatch(rest); epoch != nil {
		when = "@" + epoch[1]
	}
	if relative := bsdRelative().FindStringSubmatch(rest); relative != nil {
		for name, letter := range dateUnits {
			if letter == relative[3] {
				when = relative[1] + relative[2] + " " + name
			}
		}
	}
	// BSD's date takes a Z for a mere letter, so the two agree only in UTC.
	inUTC := utc != nil || strings.HasPrefix(w.Site.Text(), "TZ=UTC ")
	if parsed := bsdParsed().FindStringSubmatch(rest); parsed != nil && (parsed[1] == "" || inUTC) {
		when = "${" + parsed[2] + ":-invalid}" // GNU's date takes an empty text for today.
	}
	if when == "" {
		return nil
	}
	return w.orElse(slices.Concat(utc, []string{"-d", quotedIfNeeded(when)}, format)...)
}
