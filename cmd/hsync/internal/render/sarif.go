package render

import (
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hsync/agent"
	"hsync/agent/repocheck"
	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/internal/output"
)

type object = map[string]any

// SARIF writes the findings in a harness folder as SARIF 2.1.0, for code scanning and editors.
func SARIF(out io.Writer, harness string, all []checks.Result, failOn checks.Severity) error {
	results := []object{}
	for _, finding := range findingsAmong(all) {
		result := sarifResult(finding, failOn)
		if finding.Path != "" {
			result["locations"] = sarifLocations(artifactOnHost(finding), finding.Line)
		}
		results = append(results, result)
	}
	return writeSARIF(out, object{"originalUriBaseIds": object{"HARNESS": object{"uri": fileURI(harness) + "/"}}}, results)
}

// CheckSARIF is SARIF for a repository. GitHub ignores base ids, and refuses a file in which any result has no location.
// What the base had too is included, or code scanning would take it for mended.
func CheckSARIF(out io.Writer, report repocheck.Report) error {
	results := []object{}
	add := func(all []checks.Result, state string) {
		for _, finding := range findingsAmong(all) {
			result := sarifResult(finding, report.FailOn)
			result["locations"] = sarifLocations(object{"uri": (&url.URL{Path: finding.Path}).String()}, max(finding.Line, 1))
			if report.Base != "" {
				result["baselineState"] = state
			}
			results = append(results, result)
		}
	}
	add(report.Results, "new")
	add(report.Existing, "unchanged")
	return writeSARIF(out, object{}, results)
}

func findingsAmong(all []checks.Result) []checks.Result {
	return slices.DeleteFunc(slices.Clone(output.Report(all)), func(r checks.Result) bool { return !r.IsFinding() })
}

func writeSARIF(out io.Writer, run object, results []object) error {
	rules := []object{}
	for _, check := range catalog.All() {
		if slices.ContainsFunc(results, func(result object) bool { return result["ruleId"] == check.ID }) {
			rules = append(rules, object{
				"id": check.ID, "shortDescription": message(check.Title), "fullDescription": message(check.Cause), "help": message(check.Hint),
			})
		}
	}
	run["tool"] = object{"driver": object{"name": "hsync", "version": agent.Version(), "rules": rules}}
	run["results"] = results
	return output.To(out).JSON(object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{run}})
}

// message escapes the brackets and braces that SARIF would read as a link or a placeholder.
func message(text string) object {
	return object{"text": strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(text)}
}

func levelOf(finding checks.Result, failOn checks.Severity) string {
	switch {
	case finding.Status == checks.Fail && finding.Severity.Rank() >= failOn.Rank():
		return "error"
	case finding.Severity == checks.Low:
		return "note"
	}
	return "warning"
}

func sarifResult(finding checks.Result, failOn checks.Severity) object {
	result := object{
		"ruleId": finding.ID, "level": levelOf(finding, failOn), "message": message(joined(" ", finding.Message, finding.Hint)),
		"partialFingerprints": object{"hsyncFinding/v1": finding.Finding},
		"properties": object{
			"severity": finding.Severity, "os": finding.OS, "predicted": finding.Predicted, "component": finding.Component, "route": finding.Route,
		},
	}
	if finding.Waived != "" {
		result["suppressions"] = []object{{"kind": "external", "justification": finding.Waived}}
	}
	return result
}

func artifactOnHost(finding checks.Result) object {
	artifact := object{"uri": (&url.URL{Path: finding.Path}).String(), "uriBaseId": "HARNESS"}
	switch inHome, underHome := strings.CutPrefix(finding.Path, "~/"); {
	case finding.Project != "":
		artifact = object{"uri": fileURI(filepath.Join(finding.Project, finding.Path))}
	case underHome:
		home, _ := os.UserHomeDir() // The doctor could not have run without one.
		artifact = object{"uri": fileURI(filepath.Join(home, inHome))}
	case filepath.IsAbs(finding.Path):
		artifact = object{"uri": fileURI(finding.Path)}
	}
	return artifact
}

func sarifLocations(artifact object, line int) []object {
	location := object{"artifactLocation": artifact}
	if line > 0 {
		location["region"] = object{"startLine": line}
	}
	return []object{{"physicalLocation": location}}
}

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
