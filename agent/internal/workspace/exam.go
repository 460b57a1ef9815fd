package workspace

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"hsync/agent/internal/state"
	"hsync/checks"
	"hsync/checks/ask"
	"hsync/checks/catalog"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/live"
	"hsync/checks/probe"
	"hsync/checks/script"
	"hsync/internal/jsondoc"
)

// View is a harness to judge. The zero View is the one this host holds.
type View struct {
	// User takes the place of the user harness.
	User fs.FS
	// Files, if set, lists the files of the user harness, so that those that have not changed need not be read again.
	Files Listing
	// Project takes the place of this host's workspaces, and ProjectDir is where it would lie.
	Project    fs.FS
	ProjectDir string
	// ClientState takes the place of .claude.json.
	ClientState []byte
}

// ViewOf takes files for the user harness, or for the project in projectDir if that is given.
func ViewOf(files fs.FS, projectDir string) View {
	if projectDir == "" {
		return View{User: files}
	}
	return View{Project: files, ProjectDir: projectDir}
}

// Exam is what the doctor finds in a view, before any policy.
type Exam struct {
	Facts *facts.Facts
	// Inventory is of the first workspace judged: the one that was named, or else none.
	Inventory *harness.Inventory
	Results   []checks.Result
	// Live is nil until hooks have been run. What they showed is then in Results.
	Live *live.Report
	// Judge says, along with Live, whether the host's client or the tables judged what loads.
	Judge ask.Judge

	subjects      []*checks.Subject
	sharedProject bool
	// firstRun is the live report on the first subject.
	firstRun *live.Report
}

// Doctor judges one view, for this host or for stock profiles, and reads its files once for all of them.
type Doctor struct {
	Workspace *Workspace
	simulate  facts.OS
	// held is set for the harness that this host holds, the only one that its git repositories describe.
	held bool
	// sharedProject is set for a project that was proposed to every host.
	sharedProject bool
	// sources has the user harness with each workspace in turn.
	sources  []harness.Source
	contents *harness.Contents
	notes    []checks.Result
	prober   *probe.Prober
}

// Doctor prepares to judge a view.
func (w *Workspace) Doctor(view View) (*Doctor, error) {
	w.BeforeJudging()
	config, err := w.State.Config()
	if err != nil {
		return nil, err
	}
	if view.User == nil {
		if err := w.State.RequireHarness(); err != nil {
			return nil, err
		}
	}
	d := &Doctor{Workspace: w, simulate: config.Simulate, held: view.User == nil && view.Project == nil, sharedProject: view.Project != nil}
	d.contents = w.cache.contentsOf(view.Files)
	user := w.userSource(view.User)
	user.State, err = state.ReadRegular(os.DirFS(filepath.Dir(w.State.ClientState)), filepath.Base(w.State.ClientState))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.notes = append(d.notes, checks.Crash("Reading "+filepath.Base(w.State.ClientState), err))
	}
	if view.ClientState != nil {
		user.State = view.ClientState
	}
	switch {
	case view.Project != nil:
		d.add(user, view.Project, view.ProjectDir)
	case w.State.Project != "":
		d.add(user, os.DirFS(w.State.Project), w.State.Project)
	default:
		d.add(user, nil, "")
		d.addRegistered(user, config.Projects)
	}
	d.prober = probe.New(probe.Options{
		Home: w.State.Home, HarnessDir: w.State.HarnessDir, ProjectDirs: append(config.Projects, w.State.Project),
		CacheDir: w.State.Path(state.ProgramCache),
		Env:      slices.Concat(w.State.Environ(), settingsEnv(user.User), []string{clientChoice()}),
	})
	return d, nil
}

func (w *Workspace) userSource(user fs.FS) harness.Source {
	if user == nil {
		user = os.DirFS(w.State.HarnessDir)
	}
	source := harness.Source{
		User: user, UserDir: w.State.HarnessDir, OriginDir: w.State.HarnessDir, StateFile: w.State.ClientState,
		Aliases: w.State.Aliases(), Machine: os.DirFS, NoExecuteBits: runtime.GOOS == "windows",
	}
	if w.State.StandsIn {
		source.UserDir = filepath.Join(w.State.Home, ".claude")
	}
	return source
}

func (d *Doctor) add(source harness.Source, project fs.FS, dir string) {
	source.Project, source.ProjectDir, source.OriginProjectDir = project, dir, dir
	source.Cache = d.Workspace.cache.forJudging(d.contents)
	d.sources = append(d.sources, source)
}

func (d *Doctor) addRegistered(user harness.Source, projects []string) {
	for _, dir := range projects {
		if err := state.RequireFolder("project folder", dir); err != nil {
			d.notes = append(d.notes, checks.ProjectGone.Outside("", checks.Finding{Key: dir, Status: checks.Skip, Message: err.Error()}))
			continue
		}
		d.add(user, os.DirFS(dir), dir)
	}
}

// settingsEnv is what user settings add to the environment, such as PATH or the place of Git Bash.
func settingsEnv(user fs.FS) []string {
	data, _ := state.ReadRegular(user, "settings.json") // The checks report settings that cannot be read or parsed.
	var env []string
	for _, variable := range jsondoc.RootOf(data).Get("env").Members() {
		if variable.Kind() == jsondoc.String {
			env = append(env, variable.Key()+"="+variable.Text())
		}
	}
	return env
}

// Host judges the view as this host, or as the profile that it simulates.
func (d *Doctor) Host(ctx context.Context) Exam {
	if d.simulate != "" {
		// Unlike a profile, a simulated host has a harness of its own, which may name its real folder.
		return d.predict(ctx, d.simulate, d.sources[0].Aliases)
	}
	host := d.prober.Host(ctx)
	host.Tools = map[string]facts.Tool{}
	return d.examine(ctx, host, func(source harness.Source) *checks.Subject {
		subject := &checks.Subject{Harness: harness.Read(source, host), Facts: host, Now: time.Now()}
		maps.Copy(host.Tools, d.prober.Tools(ctx, script.ProgramsOf(subject.Harness, host)))
		subject.Traces = script.Follow(subject.Harness, host)
		here := *host
		here.Variables = d.prober.Variables(catalog.Variables(subject))
		if d.held {
			here.Git = d.prober.Git(ctx, catalog.GitFiles(subject))
		}
		subject.Facts = &here
		return subject
	})
}

// Predict judges the view as stock profiles that run this host's client version.
func (d *Doctor) Predict(ctx context.Context, systems ...facts.OS) []Exam {
	exams := make([]Exam, len(systems))
	var judging sync.WaitGroup
	for i, system := range systems {
		judging.Go(func() { exams[i] = d.predictStock(ctx, system) })
	}
	judging.Wait()
	return exams
}

// HostAndPredict is Host and Predict in less time, since the predictions are made while programs are being asked.
// Of those it gives only the facts and the results.
func (d *Doctor) HostAndPredict(ctx context.Context, systems ...facts.OS) (own Exam, predicted []Exam) {
	var judging sync.WaitGroup
	judging.Go(func() { own = d.Host(ctx) })
	// One at a time, each prediction's memory is free for the next.
	for _, system := range systems {
		exam := d.predictStock(ctx, system)
		exam.subjects, exam.Inventory = nil, nil
		predicted = append(predicted, exam)
	}
	judging.Wait()
	return own, predicted
}

// As judges the view as a host that is away, by its last facts. A stock profile answers for the programs that those do not name.
func (d *Doctor) As(ctx context.Context, last facts.Facts) Exam {
	tools := facts.Stock(last.OS).Tools
	maps.Copy(tools, last.Tools)
	last.Stock, last.Tools, last.Managed = true, tools, nil
	// A sync would put its home in the place of this host's.
	return d.transplanted(ctx, &last, d.sources[0].Aliases)
}

func (d *Doctor) predict(ctx context.Context, system facts.OS, aliases map[string]string) Exam {
	host := facts.Stock(system)
	host.Client = d.prober.Client(ctx)
	return d.transplanted(ctx, host, aliases)
}

func (d *Doctor) transplanted(ctx context.Context, host *facts.Facts, aliases map[string]string) Exam {
	return d.examine(ctx, host, func(source harness.Source) *checks.Subject {
		return checks.NewSubject(transplant(source, host, aliases), host, time.Now())
	})
}

// Inventory reads the view as this host would, and judges nothing.
func (d *Doctor) Inventory(ctx context.Context) *harness.Inventory {
	return harness.Read(d.sources[0], d.prober.Host(ctx))
}

func (d *Doctor) examine(ctx context.Context, host *facts.Facts, read func(harness.Source) *checks.Subject) Exam {
	exam := Exam{Facts: host, sharedProject: d.sharedProject}
	runs := [][]checks.Result{slices.Clone(d.notes)}
	for _, source := range d.sources {
		err := checks.Contain(func() error {
			subject := read(source)
			if exam.Inventory == nil {
				exam.Inventory = subject.Harness
			}
			exam.subjects = append(exam.subjects, subject)
			runs = append(runs, checks.Run(ctx, subject, catalog.All()))
			return nil
		})
		if err != nil {
			runs = append(runs, []checks.Result{checks.Crash("Reading the harness", err)})
		}
	}
	exam.Results = checks.Merge(runs...)
	return exam
}

// transplant puts a harness where a stock profile would keep it, as a plain copy would.
func transplant(source harness.Source, host *facts.Facts, aliases map[string]string) harness.Source {
	home := host.Home + "/"
	if host.OS == facts.Windows {
		home = host.Home + `\`
	}
	source.UserDir, source.StateFile = home+".claude", home+".claude.json"
	source.Machine, source.Aliases, source.Accepted = nil, aliases, harness.Accepted{}
	if source.Project != nil {
		source.ProjectDir = home + "project"
	}
	return source
}

// Guards are compared in the first workspace alone. The others are this host's own, and no change brings them.

// GuardKey changes when a guard or a deny rule does. It is empty if the harness could not be read.
func (e Exam) GuardKey() string {
	if len(e.subjects) == 0 {
		return ""
	}
	return live.GuardKey(e.subjects[0], e.sharedProject)
}

// HasGuards reports whether any hook may refuse something.
func (e Exam) HasGuards() bool {
	return e.Inventory != nil && slices.ContainsFunc(e.Inventory.Hooks, func(hook *harness.Hook) bool { return hook.Loads && hook.CanRefuse() })
}

// CompareGuards gives what the harness stops, and what it does not of those that Live was told to remember.
func (e Exam) CompareGuards(before []live.Stop) (live.Guards, []live.Loss) {
	return live.Compare(e.subjects[0], e.firstRun, e.sharedProject, before)
}

// Explain makes findings of losses.
func (e Exam) Explain(losses []live.Loss) []checks.Result {
	if len(losses) == 0 {
		return nil
	}
	return live.Explain(e.subjects[0], losses)
}
