package cli

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"hsync/agent/edit"
	"hsync/cmd/hsync/internal/render"
	"hsync/internal/output"
)

func fix(s session) error {
	options := edit.FixOptions{
		ID: s.Args().Get(0), Path: s.Args().Get(1), Live: s.Bool("live"),
		Only: wordsOf(s.StringSlice("only")...), Skip: wordsOf(s.StringSlice("skip")...),
	}
	describe := func(page *render.Page, plan edit.FixPlan) { render.Repairs(page, plan, s.Bool("diff")) }
	asks := !s.Bool("yes") && !s.Bool("dry-run") && !s.Bool("json") && term.IsTerminal(int(os.Stdin.Fd()))
	for {
		plan, err := s.host.Fixer.PlanFix(s.ctx(), options)
		if err != nil || !asks || plan.Empty() {
			return carryOut(s, plan.Plan, plan, err, describe)
		}
		describe(s.page, plan)
		s.page.Warnings(plan.Warnings)
		plan.Warnings = nil
		agreed, chosen := s.askAboutRepairs(plan)
		switch {
		case agreed:
			if err := s.Set("yes", "true"); err != nil {
				return err
			}
			return s.applyWithConsent(plan.Plan)
		case len(chosen) == 0:
			s.page.Say("Nothing was changed. To go ahead without being asked, add --yes.")
			return exitRed
		}
		options.Only = chosen
		s.page.Blank()
	}
}

// askAboutRepairs gets a yes, a no, or the ids of the groups to plan with.
func (s session) askAboutRepairs(plan edit.FixPlan) (agreed bool, chosen []string) {
	groups := render.RepairGroups(plan.Fixed)
	for {
		switch answer := s.ask("Go ahead? [y/N, d for the diffs, or the numbers of the groups to keep] "); answer {
		case "y", "yes":
			return true, nil
		case "", "n", "no":
			return false, nil
		case "d":
			render.Changes(s.page, plan.Changes)
		default:
			if chosen = chosenGroups(answer, groups); len(chosen) > 0 {
				return false, chosen
			}
			s.page.Say("The groups are numbered from 1 to %d.", len(groups))
		}
	}
}

// chosenGroups gives none if any word of an answer is no group's number.
func chosenGroups(answer string, groups [][]edit.Repair) (ids []string) {
	for _, word := range wordsOf(answer) {
		number, err := strconv.Atoi(word)
		if err != nil || number < 1 || number > len(groups) {
			return nil
		}
		ids = append(ids, groups[number-1][0].ID)
	}
	return ids
}

// wordsOf splits at spaces and commas.
func wordsOf(texts ...string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(texts, " "), ",", " "))
}

// ask reads one line from the terminal, in lower case. No answer is an empty one.
func (s session) ask(question string) string {
	fmt.Fprint(output.Stderr, question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line
	case <-s.ctx().Done():
		return ""
	}
}
