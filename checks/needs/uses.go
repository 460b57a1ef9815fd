package needs

import (
	"path"
	"slices"
	"strings"

	"hsync/checks/installed"
	"hsync/internal/realpath"
	"hsync/internal/textual"
)

// Use is what the setup does with a path that it names. Shared records hold the numbers.
type Use uint8

const (
	// Reads includes running it.
	Reads Use = iota
	// Passes hands it to a program that may as well write it.
	Passes
	// Lists is a hook that goes through a folder, which is more often its own output than not.
	Lists
	Writes
	// MayWrite is a sentence that reads as an order to write there.
	MayWrite
	// Forbids is a sentence that says to keep away from it.
	Forbids
	// Unlocks gives it, or what it holds, as a credential.
	Unlocks
)

var (
	shellWrite = textual.Lazy(`(?:\S\s+\d?>>?|\S>>|\btee(?: -a)?|\b(?:mkdir|touch|rm)(?: -\w+)*|\s-o|--out(?:put)?(?:-\w+)?=?)$`)
	proseWrite = textual.Lazy(`(?i)\b(?:(?:writ(?:es?|ten)|sav(?:es?|ed)|append(?:s|ed)?|log(?:s|ged)?|records?|outputs?|dumps?|exports?|stores?|puts?)` +
		`(?:\b[^.;]{0,60}\b(?:to|into|in|under))?:?|(?:cp|mv)(?: -\w+)* [^-\s]\S*)$`)
	proseRead = textual.Lazy(`(?i)\b(?:according|described|defined|documented|listed|shown|refer|see|read|load|follow\w*|per|us(?:e|ing)|` +
		`like|templates?|examples?|rules|conventions|style|format|guide\w*)\b`)
	forbidding = textual.Lazy(`(?i)\b(?:never|not|don't)(?: ever)? (?:read|open|access|look|share|sync|upload|commit|send|copy)\b[^.;,]{0,40}$`)
)

// useAfter goes by the words that lead up to a path.
func useAfter(before string) Use {
	before = strings.TrimRight(lastBytes(before), " \t`\"'*")
	switch order := proseWrite().FindString(before); {
	case shellWrite().MatchString(before):
		return Writes
	case unlocksAfter(before):
		return Unlocks
	case forbidding().MatchString(before):
		return Forbids
	case order != "" && !proseRead().MatchString(order):
		return MayWrite
	}
	return Reads
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("._- ", r) })
}

// endsIn reports whether the last word of some folder on a path is among the words.
func endsIn(dir, words string) bool {
	for name := range strings.SplitSeq(dir, "/") {
		if own := wordsOf(name); len(own) > 0 && textual.Among(own[len(own)-1], words) {
			return true
		}
	}
	return false
}

// isStateFolder reports one where programs keep what they have seen. Nothing there but code is the owner's work.
func isStateFolder(dir string) bool {
	return endsIn(dir, "state log logs cache caches tmp temp sessions transcripts conversations history backup backups checkpoints trash")
}

// isOutputFolder reports one that is mostly output, of which a file may still be named by itself.
func isOutputFolder(dir string) bool {
	return isStateFolder(dir) || endsIn(dir, "output outputs out reports results metrics stats analytics runs downloads screenshots coverage")
}

func isStateFile(file string) bool {
	name := path.Base(file)
	isDatabase := textual.Among(path.Ext(name), ".jsonl .ndjson .db .sqlite .sqlite3 .db-wal .db-shm .flag .state .cache .history .out")
	isRecord := !isAuthored(name) && endsIn(strings.TrimSuffix(name, path.Ext(name)), "state log cache history stats session")
	return isDatabase || isRecord || isStateFolder(path.Dir(file)) && !isCode(name)
}

func isConfiguration(file string) bool {
	return endsIn(strings.TrimSuffix(file, path.Ext(file)), "config configs prompt prompts template templates schema schemas patterns rules")
}

// stamped matches the name of a file that a program made for one day or one session.
var stamped = textual.Lazy(`20\d\d-?[01]\d-?[0-3]\d|[0-9a-f]{8}-[0-9a-f]{4}-`)

// soundsPrivate is for the names that the search for secrets cannot be trusted with alone.
func soundsPrivate(name string, dir bool) bool {
	folder, base := path.Dir(name), path.Base(name)
	if dir {
		folder, base = name, ""
	}
	isSecretWord := func(word string) bool {
		return textual.Among(strings.TrimSuffix(word, "s"), "secret credential cred token key apikey password cookie auth oauth env")
	}
	return holdsLogin(base) || endsIn(folder, "private personal keys tokens certs creds") && !isCode(base) ||
		!isAuthored(base) && !textual.Among(path.Ext(base), ".example .sample") && slices.ContainsFunc(wordsOf(base), isSecretWord)
}

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

func isCode(name string) bool { return realpath.IsScript(name) || installed.LanguageOf(name) != nil }

// isAuthored reports a kind of file that programs seldom write.
func isAuthored(name string) bool {
	return isCode(name) || isMarkdown(name) ||
		textual.Among(strings.ToLower(path.Ext(name)), ".yaml .yml .toml .jq .awk .scpt .applescript .tmpl .j2 .wav .mp3 .aiff .ogg .m4a .ico .icns") &&
			!strings.Contains(name, "secret") && !strings.Contains(name, "credential")
}
