package checks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script"
	"hsync/internal/opaque"
	"hsync/internal/secret"
	"hsync/internal/textual"
)

// checkTimeout is far above what any static check needs, so reaching it means the check is stuck.
const checkTimeout = 30 * time.Second

// NewSubject reads a harness as one host would and follows the commands it starts.
func NewSubject(src harness.Source, host *facts.Facts, now time.Time) *Subject {
	inventory := harness.Read(src, host)
	return &Subject{Harness: inventory, Facts: host, Traces: script.Follow(inventory, host), Now: now}
}

// patience is how long checks wait behind a slow one.
const patience = 100 * time.Millisecond

// Run applies the checks side by side and returns their results, worst first. One that fails or hangs stops no other.
func Run(ctx context.Context, subject *Subject, all []*Check) []Result {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var jobs []*job
	var collectors []*collector
	for _, check := range all {
		if check.Runs() {
			c := newCollector(subject, check)
			collectors = append(collectors, c)
			jobs = append(jobs, newJob(check.ID, func() { runCheck(subject, check, c.add) }))
		}
	}
	// It may be the longest, so it starts first.
	var inSkills atomic.Pointer[[]partFinding]
	jobs = slices.Insert(jobs, 0, newJob("Judging the skills", func() {
		found := judgeSkills(subject, collectors)
		inSkills.Store(&found)
	}))
	queue := make(chan *job, len(jobs))
	for _, j := range jobs {
		queue <- j
	}
	close(queue)
	// A goroutine for each check would cost more in stacks than the checks do.
	for range runtime.GOMAXPROCS(0) {
		go work(queue)
	}
	var results []Result
	for _, j := range jobs {
		if err := j.wait(ctx); err != nil {
			results = append(results, Crash(j.name, err))
		}
	}
	// They come last, so that a script which both a hook and a skill run is always reported in the same words.
	if found := inSkills.Load(); found != nil {
		err := Contain(func() error {
			for _, f := range *found {
				collectors[f.check].add(f.Finding)
			}
			return nil
		})
		if err != nil {
			results = append(results, Crash(jobs[0].name, err))
		}
	}
	for _, c := range collectors {
		results = append(results, c.results()...)
	}
	return Sorted(results)
}

// runCheck applies a check to all but the self-contained skills.
func runCheck(subject *Subject, check *Check, report Report) {
	if check.Part != nil {
		check.Part(subject, subject.Harness.Rest(), report)
	}
	if check.Run != nil {
		check.Run(subject, report)
	}
}

// partFinding is a finding, with the position of its check.
type partFinding struct {
	check int
	// document is set for a command in the text of one.
	document harness.Path
	Finding
}

// judgeSkills applies the checks to each self-contained skill that has changed, and recalls the findings of the others.
// It also judges the commands in the text of every other document.
func judgeSkills(subject *Subject, collectors []*collector) []partFinding {
	var ids string
	for _, c := range collectors {
		ids += c.check.ID + " "
	}
	host, withTools := harness.FixedFacts(subject.Facts), hostForDocuments(subject.Facts)
	judge := func(view *harness.Inventory, skill *harness.Part) []partFinding {
		found := judgeDocuments(view, withTools, skill, collectors)
		for i, c := range collectors {
			if c.check.Part != nil {
				c.check.Part(&Subject{Harness: view, Facts: host}, skill, func(f Finding) { found = append(found, partFinding{check: i, Finding: f}) })
			}
		}
		return found
	}
	inv := subject.Harness
	found := append(harness.RememberSkills(inv, ids, judge), judgeDocuments(inv, withTools, inv.Rest(), collectors)...)
	// Of several documents that run one script, the first by name gives the words, whichever skills are remembered.
	slices.SortStableFunc(found, func(a, b partFinding) int { return a.document.Compare(b.document) })
	return found
}

// job is a step of the doctor that may fail or hang.
type job struct {
	name string
	run  func()
	done chan error
}

func newJob(name string, run func()) *job { return &job{name, run, make(chan error, 1)} }

// wait gives the job's error. One that finished counts even if another has used up the time.
func (j *job) wait(ctx context.Context) error {
	select {
	case err := <-j.done:
		return err
	case <-ctx.Done():
		if len(j.done) > 0 {
			return <-j.done
		}
		return ctx.Err()
	}
}

// work runs jobs until none is left, or until one takes so long that another worker has taken its place.
func work(queue chan *job) {
	for j := range queue {
		relief := time.AfterFunc(patience, func() { work(queue) })
		j.done <- Contain(func() error {
			j.run()
			return nil
		})
		if !relief.Stop() {
			return
		}
	}
}

// Contain runs work and returns its panic, if any, as an error.
func Contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return work()
}

// Crash is the failing result for a step of the doctor that did not finish.
func Crash(step string, cause error) Result {
	return Crashed.Outside("", Finding{
		Key:      step,
		Message:  step + " did not finish, so the harness was not fully judged.",
		Evidence: cause.Error(),
	})
}

// Place makes results, as Run does, of findings that were gathered beforehand.
func Place(subject *Subject, found map[*Check][]Finding) []Result {
	var results []Result
	for check, findings := range found {
		c := newCollector(subject, check)
		for _, finding := range findings {
			c.add(finding)
		}
		results = append(results, c.results()...)
	}
	return Sorted(results)
}

const excerptRunes = 200

// collector turns one check's findings into results.
type collector struct {
	subject *Subject
	check   *Check

	// A check that timed out may still be reporting.
	mu    sync.Mutex
	found map[string]Result
	// places has where each finding was made.
	places map[string][]place
}

// place tells apart two hooks on one line.
type place struct {
	line      int
	component *harness.Component
}

func newCollector(subject *Subject, check *Check) *collector {
	return &collector{subject: subject, check: check, found: map[string]Result{}, places: map[string][]place{}}
}

func (c *collector) add(finding Finding) {
	// What a component does on a system that it is not meant for is left out.
	if c.check.PerSystem && !c.ownerOf(finding).IsMeantFor(c.subject.Facts.OS) {
		return
	}
	result := c.resultOf(finding)
	c.mu.Lock()
	defer c.mu.Unlock()
	if kept, seen := c.found[result.Finding]; !seen || weight(&result) > weight(&kept) {
		c.found[result.Finding] = result
	}
	if at := (place{finding.At.Line, finding.Component}); !slices.Contains(c.places[result.Finding], at) {
		c.places[result.Finding] = append(c.places[result.Finding], at)
	}
}

// results are in no set order.
func (c *collector) results() []Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	results := slices.Collect(maps.Values(c.found))
	for i, result := range results {
		if places := c.places[result.Finding]; len(places) > 1 {
			for _, at := range places {
				results[i].Cause.Lines = append(results[i].Cause.Lines, at.line)
			}
			slices.Sort(results[i].Cause.Lines)
		}
	}
	return results
}

func (c *collector) ownerOf(finding Finding) *harness.Component {
	if finding.Component != nil || finding.At.Path.Name == "" {
		return finding.Component
	}
	return c.subject.Harness.Owner(finding.At.Path)
}

func (c *collector) resultOf(finding Finding) Result {
	inventory := c.subject.Harness
	if finding.Evidence == "" && finding.At.Line > 0 {
		finding.Evidence = inventory.Line(finding.At)
	}
	finding.Component = c.ownerOf(finding)
	finding = withoutOpaque(inventory, finding)
	path := ""
	if finding.At.Path.Name != "" {
		path = inventory.Show(finding.At.Path)
	}
	result := c.check.Outside(path, finding)
	result.Predicted = c.subject.Facts.Stock
	if finding.At.Path.Root == harness.ProjectRoot {
		result.Project = cmp.Or(inventory.OriginProjectDir, inventory.ProjectDir)
	}
	for _, related := range finding.Related {
		if shown := clean(inventory.Show(related)); shown != result.Path && !slices.Contains(result.Related, shown) {
			result.Related = append(result.Related, shown)
		}
	}
	if c.check.PerSystem {
		result.OS = []facts.OS{c.subject.Facts.OS}
	}
	return result
}

// withoutOpaque hides the values that must stay on this host, since results travel in digests and verdicts.
func withoutOpaque(inventory *harness.Inventory, finding Finding) Finding {
	// A file or program whose very name is lacking may well be there. Another check says to fill the name in.
	if cmp.Or(finding.Status, Fail) == Fail && strings.Contains(finding.Key, opaque.Marker) && !strings.Contains(finding.Key, " ") {
		finding.Status = Warn
	}
	for _, text := range []*string{&finding.Message, &finding.Evidence, &finding.Hint} {
		// A check may quote only a piece of a value, and a file that does not parse has no known values.
		if *text = inventory.Hide(*text); strings.HasSuffix(finding.At.Path.Name, ".json") {
			*text = opaque.Hide(*text)
		}
	}
	return finding
}

// Outside makes the result for a finding at path that was made outside Run, such as a difference between hosts.
func (c *Check) Outside(path string, finding Finding) Result {
	result := Result{
		ID:       c.ID,
		Severity: cmp.Or(finding.Severity, c.Severity),
		Status:   cmp.Or(finding.Status, Fail),
		Finding:  findingID(c.ID, string(finding.At.Path.Root), path, finding.Key),
		Title:    c.Title,
		Path:     clean(path),
		Line:     finding.At.Line,
		Message:  clean(finding.Message),
		Evidence: excerpt(finding.Evidence),
		Hint:     clean(cmp.Or(finding.Hint, c.Hint)),
		Cause:    finding.Cause,
		Edits:    finding.Edits,
	}
	if owner := finding.Component; owner != nil {
		result.Component, result.Description = clean(owner.Ref()), shorten(secret.RedactDescription(owner.Description))
	}
	return result
}

// findingID hashes redacted text, as the hash of a short secret could be reversed.
func findingID(parts ...string) string {
	sum := sha256.Sum256([]byte(secret.Redact(strings.Join(parts, "\n"))))
	return hex.EncodeToString(sum[:6])
}

func clean(text string) string {
	return strings.ToValidUTF8(secret.Redact(text), "\uFFFD")
}

// excerpt redacts before it shortens, since half a token is no longer recognised as one.
func excerpt(text string) string { return shorten(clean(text)) }

func shorten(text string) string { return textual.Cut(strings.TrimSpace(text), excerptRunes) }
