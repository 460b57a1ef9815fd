package client

import (
	"bytes"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestEventsByVersion(t *testing.T) {
	for version, want := range map[string]int{"2.1.238": 31, "2.1.328": 33, "2.1.358": 35, "": 35, "9.0.0": 35, "unknown": 35} {
		schema, got := For(version), 0
		for _, event := range schema.Events {
			if schema.Event(event.Name) != nil {
				got++
			}
		}
		if got != want {
			t.Errorf("client %q has %d events, want %d", version, got, want)
		}
		if schema.Ahead != (version == "9.0.0") {
			t.Errorf("client %q: Ahead is %v", version, schema.Ahead)
		}
	}
}

func TestDrift(t *testing.T) {
	for _, behaviour := range []Behaviour{SkipsMalformedHooks, StrictGuardEvents, FrontmatterAfterBOM, AgentsFallback, PowerShellKeepsExit2, ModelInPayload, Mods} {
		if For("2.1.238").Does(behaviour) || !For("2.1.358").Does(behaviour) {
			t.Errorf("%s should arrive between 2.1.238 and 2.1.358", behaviour)
		}
	}
	if For("2.1.62").Handler("http") != nil || For("2.1.63").Handler("http") == nil {
		t.Error("http handlers should arrive in 2.1.63")
	}
}

func TestScopes(t *testing.T) {
	settings := For("").Settings
	if !settings["model"].ReadIn("project") || settings["autoMode"].ReadIn("project") || settings["claudeMd"].ReadIn("user") {
		t.Error("model is read everywhere, autoMode not in a project, and claudeMd only in managed settings")
	}
}

// A misspelt field in the data would otherwise be dropped in silence.
func TestDataHasOnlyKnownFields(t *testing.T) {
	files, _ := data.ReadDir(".")
	for _, file := range files {
		text, _ := data.ReadFile(file.Name())
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		decoder.KnownFields(true)
		if err := decoder.Decode(new(Schema)); err != nil {
			t.Errorf("%s: %v", file.Name(), err)
		}
	}
}
