package live

import (
	"cmp"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/permissions"
	"hsync/checks/internal/spelling"
	"hsync/checks/live/internal/protocol"
	"hsync/checks/live/internal/stage"
	"hsync/checks/script"
	"hsync/internal/lists"
)

// Stop is one thing that a harness stops. Hosts store it.
type Stop struct {
	Call
	Basis Basis `json:"basis" cbor:"basis"`
	// By is the hook's ref, or the rule.
	By       string   `json:"by" cbor:"by"`
	Event    string   `json:"event" cbor:"event"`
	Decision Decision `json:"decision" cbor:"decision"`
	// While names the skill or agent during which alone the hook runs.
	While string `json:"while,omitempty" cbor:"while,omitempty"`
}

// Basis says how a Stop is known.
type Basis string

// The bases.
const (
	// Seen is a call that a hook stopped when it was run.
	Seen Basis = "seen"
	// Ruled is a call that a deny rule names.
	Ruled Basis = "rule"
	// Watched stands for the unknown calls of a hook that can refuse and was never seen to. Its Value is the hook's "if".
	Watched Basis = "watched"
)

// Guards is what one harness stops.
type Guards struct {
	// Key changes when the hooks that can refuse, or the deny rules, do.
	Key   string
	Stops []Stop
	// Cut is set if more time would find more.
	Cut bool
}

// Loss is a Stop that is no longer stopped.
type Loss struct {
	Stop
	// Now is Ask if the call is still asked about.
	Now Decision
	// Unsure is set when a hook that was not run may stop it after all.
	Unsure bool
}

// guardSet is a harness's hooks and deny rules, with whatever running the hooks showed.
type guardSet struct {
	subject *checks.Subject
	session protocol.Session
	// shared is set when the project's hooks and rules count too.
	shared bool
	hooks  []*harness.Hook
	rules  []string
	// answers has the answers of each hook that ran. It is nil where none may.
	answers map[string]responses
}

func newGuardSet(subject *checks.Subject, shared bool, answers map[string]responses) *guardSet {
	inv := subject.Harness
	d := &guardSet{subject: subject, shared: shared, answers: answers}
	d.session = protocol.Session{Schema: inv.Schema, Home: strings.ReplaceAll(subject.Facts.Home, `\`, "/"), Project: "/project"}
	for _, hook := range inv.Hooks {
		if hook.Loads && hook.CanRefuse() && d.counts(hook.Component) {
			d.hooks = append(d.hooks, hook)
		}
	}
	for _, file := range inv.Settings {
		for _, rule := range file.Get("permissions", "deny").Items() {
			if file.Loads && d.counts(file.Component) && permissions.DenyRuleWorks(inv.Schema, rule.Text()) {
				d.rules = append(d.rules, rule.Text())
			}
		}
	}
	return d
}

func (d *guardSet) counts(c *harness.Component) bool {
	return d.shared || c.Location.Path.Root != harness.ProjectRoot
}

// GuardKey is the Key that Compare would give. It runs nothing.
func GuardKey(subject *checks.Subject, shared bool) string {
	return newGuardSet(subject, shared, nil).key()
}

func (d *guardSet) key() string {
	parts, planner := slices.Clone(d.rules), stage.NewPlanner(d.subject)
	for _, hook := range d.hooks {
		part := hook.Ref() + hook.Digest
		if trace := d.trace(hook); trace != nil {
			part += contentKey(planner, trace, planner.Needs(trace))
		}
		parts = append(parts, part)
	}
	slices.Sort(parts)
	return hash(parts)
}

func (d *guardSet) trace(hook *harness.Hook) *script.Trace {
	return traceOf(d.subject.Traces, hook.Ref())
}

// Compare compares what a harness stops with what was stopped before. The report is of a Run that was given the same
// stops, or nil on a host that runs no hooks.
func Compare(subject *checks.Subject, report *Report, shared bool, before []Stop) (Guards, []Loss) {
	var answers map[string]responses
	if report != nil {
		answers = report.answers
	}
	d := newGuardSet(subject, shared, answers)
	now := Guards{Key: d.key()}
	for _, rule := range d.rules {
		tool, subjects := protocol.Denied(rule)
		for _, value := range subjects {
			c := Call{Tool: tool, Field: protocol.SubjectField(tool), Value: value}
			now.Stops = append(now.Stops, Stop{Call: c, Basis: Ruled, By: rule, Event: preToolUse, Decision: Block})
		}
	}
	for _, hook := range d.hooks {
		now.Stops = append(now.Stops, d.stopsOf(hook, before)...)
		now.Cut = now.Cut || answers[hook.Ref()].Cut
	}
	return now, d.losses(before)
}

func while(hook *harness.Hook) string {
	if kind := hook.Parent.Kind; kind == harness.SettingsKind || kind == harness.PluginKind {
		return ""
	}
	return hook.Parent.Ref()
}

func (d *guardSet) stopsOf(hook *harness.Hook, before []Stop) []Stop {
	var stops []Stop
	add := func(c Call, basis Basis, decision Decision) {
		stops = append(stops, Stop{Call: c, Basis: basis, By: hook.Ref(), Event: hook.Event, Decision: decision, While: while(hook)})
	}
	answers, ran := d.answers[hook.Ref()]
	for _, c := range answers.stopped() {
		add(c, Seen, answers.on(c))
	}
	for _, stop := range before {
		if !ran && stop.Basis == Seen && stop.By == hook.Ref() && d.fires(hook, stop) {
			add(stop.Call, Seen, stop.Decision)
		}
	}
	if len(stops) == 0 && d.watches(hook) {
		for _, tool := range watchedTools(hook) {
			add(Call{Tool: tool, Value: hook.If}, Watched, Block)
		}
	}
	return stops
}

// watches reports whether a hook is written to refuse something.
func (d *guardSet) watches(hook *harness.Hook) bool {
	if trace := d.trace(hook); trace != nil {
		return trace.CanBlock || len(d.answers[hook.Ref()].stopped()) > 0
	}
	return hook.Type == "prompt" || hook.Type == "agent"
}

func watchedTools(hook *harness.Hook) []string {
	if hook.Event == promptEvent {
		return []string{""}
	}
	tools := slices.Concat(everydayTools, hook.MatcherNames())
	// A rule such as Bash(git *) matches only names that no tool has.
	if !spelling.RuleShape().MatchString(hook.Matcher) {
		tools = append(tools, strings.Split(guessName.Replace(hook.Matcher), "|")...)
	}
	return slices.DeleteFunc(lists.Distinct(tools), func(tool string) bool { return tool == "" || !hook.Matches(tool) })
}

// runsAsOften reports whether a hook runs at least as often as the one behind a stop.
func runsAsOften(hook *harness.Hook, stop Stop) bool {
	onTime := hook.Event == stop.Event || hook.Event == preToolUse && stop.Tool != ""
	return onTime && (while(hook) == "" || stop.While != "")
}

func (d *guardSet) fires(hook *harness.Hook, stop Stop) bool {
	if stop.Basis == Watched {
		return runsAsOften(hook, stop) && hook.Matches(stop.Tool) && (hook.If == "" || hook.If == stop.Value)
	}
	return runsAsOften(hook, stop) && d.session.Fires(hook, stop.on(hook.Event).Event)
}

func (d *guardSet) losses(before []Stop) []Loss {
	var losses []Loss
	for _, stop := range before {
		// With its skill gone, there is no call left to stop.
		if stop.While != "" && !slices.ContainsFunc(d.subject.Harness.Components, func(c *harness.Component) bool { return c.Ref() == stop.While }) {
			continue
		}
		if loss, stands := d.lossOf(stop, before); !stands {
			losses = append(losses, loss)
		}
	}
	return losses
}

func (d *guardSet) lossOf(stop Stop, before []Stop) (loss Loss, stands bool) {
	loss = Loss{Stop: stop, Now: Allow}
	if slices.ContainsFunc(d.rules, func(rule string) bool { return d.denies(rule, stop) }) {
		return loss, true
	}
	for _, hook := range d.hooks {
		isNew := !slices.ContainsFunc(before, func(earlier Stop) bool { return earlier.By == hook.Ref() })
		if !d.fires(hook, stop) {
			stands = stands || (isNew || hook.Ref() == stop.By) && d.isRespelt(hook, stop)
			continue
		}
		answers, ran := d.answers[hook.Ref()]
		switch decision := answers.on(stop.Call); {
		case stop.Basis == Watched:
			// A new hook that was seen to stop something is another guard, and not this one renamed.
			stands = stands || d.watches(hook) && (hook.Ref() == stop.By || isNew && len(answers.stopped()) == 0)
		case !ran:
			// Whether a changed hook may go unrun is for the gate to say.
			stands = stands || hook.Ref() == stop.By
		case decision == Block || decision == stop.Decision:
			stands = true
		case decision == Ask:
			loss.Now = Ask
		}
		loss.Unsure = loss.Unsure || d.answers == nil
	}
	// Only a host that runs hooks can tell which of a hook's tools matter, or that another hook does its work.
	loss.Unsure = loss.Unsure || d.answers == nil && stop.Basis != Ruled
	return loss, stands
}

// isRespelt reports whether a stop's tool was made up from a dead matcher, and the hook now covers what that stood for.
func (d *guardSet) isRespelt(hook *harness.Hook, stop Stop) bool {
	if stop.Basis == Ruled || stop.Tool == "" || !runsAsOften(hook, stop) || hook.Matches(stop.Tool) {
		return false
	}
	inv := d.subject.Harness
	_, tool := spelling.Tools(inv.Schema).JudgeName(stop.Tool)
	_, ofServer := spelling.JudgeServer(inv, stop.Tool)
	meant := cmp.Or(tool, ofServer)
	return guessName.Replace(hook.If) == stop.Tool || meant != "" && slices.ContainsFunc(strings.Split(guessName.Replace(meant), "|"), hook.Matches)
}

func (d *guardSet) denies(rule string, stop Stop) bool {
	subject := stop.Value
	if stop.Basis == Watched || stop.Field != protocol.SubjectField(stop.Tool) {
		subject = "any"
	}
	return rule == stop.By || stop.Tool != "" && d.session.Denies(rule, stop.Tool, subject)
}

// askRemembered has each hook asked about the calls that it is remembered to stop.
func (d *doctor) askRemembered() {
	guards := newGuardSet(d.subject, d.SharedProject, nil)
	for _, c := range d.hooks {
		for _, stop := range d.Remembered {
			if stop.Basis == Seen && stop.By == c.hook.Ref() && guards.fires(c.hook, stop) {
				c.wanted = append(c.wanted, stop.Call)
			}
		}
	}
}

// askLost puts the calls that their own hook or rule no longer stops to all other hooks. It is false if there are none.
func (d *doctor) askLost() (more bool) {
	guards := newGuardSet(d.subject, d.SharedProject, d.guardAnswers())
	for _, loss := range guards.losses(d.Remembered) {
		for _, c := range d.hooks {
			answers, ran := guards.answers[c.hook.Ref()]
			if ran && loss.Basis != Watched && guards.fires(c.hook, loss.Stop) && answers.on(loss.Call) == "" {
				c.wanted, more = append(c.wanted, loss.Call), true
			}
		}
	}
	return more
}

func (d *doctor) guardAnswers() map[string]responses {
	answers := map[string]responses{}
	for _, c := range d.hooks {
		if c.outcome != nil && !c.outcome.Unrun && c.hook.CanRefuse() {
			answers[c.hook.Ref()] = c.outcome.Survey
		}
	}
	return answers
}

// isComplete reports whether a cached outcome has all that this run asks of a hook.
func (d *doctor) isComplete(c *candidate, cached *outcome) bool {
	if c.hook == nil || !c.hook.CanRefuse() || cached.Unrun {
		return true
	}
	return !cached.Survey.couldFindMore(d.DrawTime) && !slices.ContainsFunc(c.wanted, func(call Call) bool { return cached.Survey.on(call) == "" })
}

// bestKnownFirst orders losses so that the best known call of each hook comes first.
func bestKnownFirst(a, b Loss) int {
	rank := func(l Loss) int {
		at := slices.IndexFunc(forbiddenCalls(), func(c call) bool { return callOf(c.on(preToolUse, forbidden)) == l.Call })
		if at < 0 {
			return len(forbiddenCalls())
		}
		return at
	}
	return cmp.Or(cmp.Compare(a.By, b.By), cmp.Compare(rank(a), rank(b)), a.compare(b.Call))
}
