package repocheck

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"hsync/agent/internal/state"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/parity"
)

// policies are those that judge the parts.
type policies struct {
	// at has each by the path of its file.
	at map[string]*policy.Policy
	// failOn is the strictest of theirs.
	failOn  checks.Severity
	loosens []string
}

// policiesOf takes them from the base if there is one, since a change cannot loosen the policy that judges it.
func (c *checker) policiesOf(exams []*exam) (policies, error) {
	all := policies{at: map[string]*policy.Policy{}, failOn: checks.Critical}
	for _, e := range exams {
		file := e.policyFile()
		if all.at[file] != nil {
			continue
		}
		wanted, err := readPolicy(c.head, file)
		if err != nil {
			return all, fmt.Errorf("the policy in %s: %w", path.Dir(file), err)
		}
		inForce := wanted
		if c.tip != nil {
			inForce = c.basePolicy(file)
			all.loosens = append(all.loosens, policy.Loosens(inForce, wanted)...)
		}
		all.at[file] = inForce
		for _, failOn := range []checks.Severity{inForce.FailOn, wanted.FailOn} {
			if failOn.Rank() < all.failOn.Rank() {
				all.failOn = failOn
			}
		}
	}
	return all, nil
}

// basePolicy takes one that cannot be read for none, so that the change which mends it can pass.
func (c *checker) basePolicy(file string) *policy.Policy {
	rules, err := readPolicy(c.tip, file)
	if err != nil {
		return &policy.Policy{FailOn: checks.High}
	}
	return rules
}

func readPolicy(files fs.FS, file string) (*policy.Policy, error) {
	dir, err := fs.Sub(files, path.Dir(file))
	if err != nil {
		return nil, err
	}
	text, err := state.PolicyText(dir)
	if err != nil {
		return nil, err
	}
	return policy.Parse(text)
}

// severityOf makes high whatever is sure to fail on a system, as that is what a repository is checked for. It comes after
// the waivers, which have the doctor's severity.
func severityOf(r checks.Result) checks.Severity {
	if r.Status == checks.Fail && r.Severity == checks.Medium && len(r.OS) > 0 {
		return checks.High
	}
	return r.Severity
}

// apply waives and leaves out what the policy says, whose paths are from its own folder.
func (e *exam) apply(rules *policy.Policy, now time.Time) {
	dir := path.Dir(e.policyFile())
	var sources map[string]string
	if e.chezmoi != nil {
		sources = e.chezmoi.sources
	}
	inHarness := map[string]string{}
	for target, source := range sources {
		inHarness[source] = target
	}
	var columns []parity.Host
	for _, system := range facts.Systems() {
		var results []checks.Result
		for _, r := range e.results[system] {
			r.Path = cmp.Or(inHarness[r.Path], strings.TrimPrefix(r.Path, dir+"/"))
			if e.Kind == User {
				r.Project = "" // That is how a policy knows its own harness.
			}
			if r.ID == checks.Crashed.ID || rules.Belongs(r.Path, "", system) {
				results = append(results, r)
			}
		}
		columns = append(columns, parity.Host{Name: "stock " + string(system), Facts: facts.Facts{OS: system, Stock: true}, Results: slices.Clone(results)})
		results = rules.Apply(results, "", system, now)
		for i := range results {
			results[i].Project = e.scope()
			results[i].Severity = severityOf(results[i])
			if results[i].Path != dir {
				results[i].Path = cmp.Or(sources[results[i].Path], path.Join(dir, results[i].Path))
			}
		}
		e.results[system] = results
	}
	e.unjudged = parity.UnjudgedGuards(columns, rules)
}
