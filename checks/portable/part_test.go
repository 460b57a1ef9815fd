package portable

import (
	"bytes"
	"strings"
	"testing"

	"hsync/internal/jsondoc"
)

// withPart overrides sandbox.enabled, and goes by a word in each piece.
func withPart() Rules {
	return Rules{Home: "/home/a", Part: Part{Overrides: []string{"sandbox.enabled"}, Place: func(piece Piece) Belonging {
		switch text := piece.Plugin + piece.Handler.Get("command").Text(); {
		case strings.Contains(text, "mine"):
			return Alone
		case strings.Contains(text, "theirs"):
			return Foreign
		}
		return Common
	}}}
}

func compact(settings []byte) string { return jsondoc.Compact(jsondoc.RootOf(settings).Value()) }

const ownWithPieces = `{
  "sandbox": {"enabled": false},
  "enabledPlugins": {"mine@acme": true},
  "hooks": {
    "Stop": [{"hooks": [{"command": "mine"}, {"command": "all"}]}],
    "Setup": [{"matcher": "init", "hooks": [{"command": "mine 1"}, {"command": "mine 2"}]}]
  }
}`

func TestAHostsOwnPiecesNeverLeaveAndAreNeverLost(t *testing.T) {
	rules := withPart()
	sent, _ := rules.Convert(SettingsFile, []byte(ownWithPieces))
	masked, err := rules.Mask([]byte(ownWithPieces))
	if want := `{"hooks":{"Stop":[{"hooks":[{"command":"all"}]}]}}`; compact(sent) != want || err != nil || bytes.Contains(masked, []byte("mine")) {
		t.Fatalf("it sends %s, and masks to %s, %v", sent, masked, err)
	}
	if same, _, err := rules.Localise(sent, []byte(ownWithPieces)); err != nil || string(same) != ownWithPieces {
		t.Errorf("what it sent comes back as %s, %v", same, err)
	}
	incoming := `{"sandbox": {"enabled": true}, "enabledPlugins": {"theirs@acme": true}, "hooks": {"Setup": [{"hooks": [{"command": "theirs"}, {"command": "new"}]}]}}`
	want := `{"enabledPlugins":{"mine@acme":true},"hooks":{"Setup":[{"hooks":[{"command":"mine 1"},{"command":"mine 2"}],"matcher":"init"},` +
		`{"hooks":[{"command":"new"}]}],"Stop":[{"hooks":[{"command":"mine"}]}]},"sandbox":{"enabled":false}}`
	if got, _, err := rules.Localise([]byte(incoming), []byte(ownWithPieces)); err != nil || compact(got) != want {
		t.Errorf("got %s, %v", compact(got), err)
	}
}

func TestCompleteKeepsAnEditBesideWhatIsApart(t *testing.T) {
	rules := withPart()
	shared := []byte(`{"sandbox": {"enabled": true}, "hooks": {"Stop": [{"hooks": [{"command": "all"}, {"command": "theirs"}]}]}}`)
	if got := rules.Complete(rules.Concerning(shared), shared); !bytes.Equal(got, shared) {
		t.Errorf("with no edit it gives %s", got)
	}
	want := `{"hooks":{"Stop":[{"hooks":[{"command":"theirs"}]}]},"sandbox":{"enabled":true,"new":1}}`
	if got := rules.Complete([]byte(`{"sandbox": {"new": 1}}`), shared); compact(got) != want {
		t.Errorf("got %s", compact(got))
	}
}

func TestWithoutForeignKeepsEveryLine(t *testing.T) {
	settings := "{\"hooks\": {\"Stop\": [\n{\"hooks\": [\n{\"command\": \"theirs\"}]},\n{\"hooks\": [{\"command\": \"all\"}]}]}}"
	groups := jsondoc.RootOf(withPart().WithoutForeign([]byte(settings))).Get("hooks", "Stop").Items()
	if len(groups) != 1 || groups[0].Line() != 4 {
		t.Errorf("%d groups are left", len(groups))
	}
}
