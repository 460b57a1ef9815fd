package inspect

import (
	"context"
	"slices"

	"hsync/agent/internal/change"
	"hsync/agent/internal/workspace"
	"hsync/checks"
	"hsync/checks/harness"
)

// RepairOptions choose the repairs, and how they are tried.
type RepairOptions struct {
	// Wanted and FollowsUp are as for a change.Fixer.
	Wanted    func(checks.Result) bool
	FollowsUp bool
	// Live replays the hooks' probes before and after. Without it none of the harness's code is run.
	Live bool
}

// Repairs are worked out, and not yet made.
type Repairs struct {
	change.Repairs
	// Exams are of the harness as the repairs leave it.
	Exams workspace.Exams
	// Unreplayed lists the guards that Live could not run.
	Unreplayed []string
}

// Repair works out what fix would do: in the workspace if one was named, and otherwise in the user harness.
func (in *Inspector) Repair(ctx context.Context, options RepairOptions) (Repairs, error) {
	fixer, set := in.fixer(), change.NewSet(in.State.HarnessDir)
	if fixer.Root == harness.ProjectRoot {
		set = change.NewSet(in.State.Project)
	}
	replays := &replayer{Inspector: in}
	fixer.Wanted, fixer.FollowsUp = options.Wanted, options.FollowsUp
	var series workspace.Series
	fixer.Judge = func(set *change.Set) (change.Judgement, error) {
		doctor, err := series.Doctor(in.Workspace, in.viewOf(set))
		if err != nil {
			return change.Judgement{}, err
		}
		open, exams, err := in.examineAll(ctx, doctor)
		return change.Judgement{Open: open, Use: exams}, err
	}
	fixer.Veto = func(before, after change.Stage, cleared []checks.Result) (string, error) {
		if weaker := examsOf(after).Weakened(examsOf(before), cleared); len(weaker) > 0 {
			return "With the repair: " + weaker[0].Message, nil
		}
		if !options.Live {
			return "", nil
		}
		return replays.veto(ctx, before, after, cleared)
	}
	repairs, err := fixer.Run(set)
	if err != nil {
		return Repairs{}, err
	}
	return Repairs{Repairs: repairs, Exams: examsOf(repairs.Stage), Unreplayed: replays.accepted.Unrun}, nil
}

func examsOf(stage change.Stage) workspace.Exams { return stage.Use.(workspace.Exams) }

func (in *Inspector) viewOf(set *change.Set) workspace.View {
	return workspace.ViewOf(set.FS(), in.State.Project)
}

func (in *Inspector) fixer() change.Fixer {
	if in.State.Project != "" {
		return change.Fixer{Root: harness.ProjectRoot}
	}
	return change.Fixer{Root: harness.UserRoot}
}

// offersRepair is true only of a result that was made in this process.
func (in *Inspector) offersRepair(result checks.Result) bool {
	return result.IsOpen() && in.fixer().Offers(result)
}

// fixable lists the findings that fix would mend.
func (in *Inspector) fixable(ctx context.Context) ([]string, error) {
	repairs, err := in.Repair(ctx, RepairOptions{Wanted: func(checks.Result) bool { return true }})
	ids := []string{}
	for _, result := range repairs.Fixed {
		ids = append(ids, result.Finding)
	}
	slices.Sort(ids)
	return ids, err
}
