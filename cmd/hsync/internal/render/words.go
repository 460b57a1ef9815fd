package render

import (
	"fmt"
	"strings"
	"time"

	"hsync/checks/facts"
)

// counted gives a number with its noun: "1 host", "2 hosts".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// list joins names as a sentence would: "a, b and c".
func list(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// when gives text if a condition holds, for use with joined.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func systems(all []facts.OS) string {
	names := make([]string, len(all))
	for i, system := range all {
		names[i] = system.Title()
	}
	return list(names)
}

func systemOf(system facts.OS, simulated bool) string {
	return joined(" ", when(simulated, "simulated"), system.Title())
}

func ago(moment time.Time) string {
	switch age := time.Since(moment); {
	case moment.IsZero():
		return "never"
	case age < 2*time.Second:
		return "just now"
	case age < time.Minute:
		return counted(int(age.Seconds()), "second") + " ago"
	case age < time.Hour:
		return counted(int(age.Minutes()), "minute") + " ago"
	case age < 48*time.Hour:
		return counted(int(age.Hours()), "hour") + " ago"
	default:
		return counted(int(age.Hours()/24), "day") + " ago"
	}
}

// aFew lists the first names, and counts the rest.
func aFew(names []string) string {
	if len(names) > listed+1 {
		names = append(names[:listed:listed], fmt.Sprint(len(names)-listed, " more"))
	}
	return list(names)
}
