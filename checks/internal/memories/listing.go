package memories

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
)

var listingOverBudget = &checks.Check{
	ID:       "skill.over-budget",
	Severity: checks.Medium,
	Title:    "Skills lose their descriptions",
	Cause: "The list of skills and commands that the model chooses from has a budget: 30,000 characters with a context of a " +
		"million tokens, and 8,000 with 200,000. The client's own skills come first. Those that do not fit are listed by name " +
		"alone, the least used first, so the model seldom picks them.",
	Hint: "Shorten the longest descriptions, set disable-model-invocation on what you only type, or raise skillListingBudgetFraction.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		skills, budget := listedSkills(inv), listingBudget(inv)
		names, descriptions := 0, 0
		if off, _ := inv.Setting("disableBundledSkills"); !off.Bool() {
			names = inv.Schema.Listing.Builtins
		}
		for _, skill := range skills {
			names += len("- \n") + len(skill.Name)
			descriptions += skill.size
		}
		if descriptions == 0 || names+descriptions <= budget {
			return
		}
		lost := withoutRoom(skills, budget-names)
		slices.SortStableFunc(skills, func(a, b listedSkill) int { return b.size - a.size })
		report(checks.Finding{
			At: harness.Location{Path: harness.Path{Root: harness.UserRoot, Name: "skills"}}, Status: checks.Warn,
			Message: fmt.Sprintf("The listing of skills is over its budget of %d characters, so the model sees only the names of about %d: %s.",
				budget, len(lost), someNames(lost)),
			Hint: fmt.Sprintf("Cut about %d characters of description, starting with the longest: %s. Or %s.",
				roundUp(names+descriptions-budget), someNames(skills), largerBudget(inv, names+descriptions, budget)),
		})
	}),
}

// listedSkill is a skill or command that the model is told of. size is what its description adds to the listing.
type listedSkill struct {
	*harness.Component
	size int
}

var describedSkills = &harness.Gathered[listedSkill]{From: func(_ *harness.Inventory, part *harness.Part) (found []listedSkill) {
	for _, doc := range part.Documents {
		isSkill := doc.Kind == harness.SkillKind || doc.Kind == harness.CommandKind
		// One with paths waits for a file that matches.
		if isSkill && doc.Loads && !doc.IsOn("disable-model-invocation") && doc.Front.Get("paths") == nil {
			found = append(found, listedSkill{doc.Component, utf8.RuneCountInString(listedText(doc))})
		}
	}
	return found
}}

// listedText is a skill's description before it is cut to length.
func listedText(doc *harness.Document) string {
	return cmp.Or(doc.Front.Get("description").Text(), doc.Description) + doc.Front.Get("when_to_use").Text()
}

func listedSkills(inv *harness.Inventory) []listedSkill {
	limit, _ := inv.Setting("skillListingMaxDescChars")
	longest := cmp.Or(int(limit.Number()), inv.Schema.Listing.Description)
	overrides, _ := inv.Setting("skillOverrides")
	all := describedSkills.In(inv)
	listed := all[:0]
	for _, skill := range all {
		skill.size = len(": ") + min(skill.size, longest)
		if overrides != nil {
			switch override, _ := inv.Setting("skillOverrides", skill.Name); override.Text() {
			case "off", "user-invocable-only":
				continue
			case "name-only":
				skill.size = 0
			}
		}
		listed = append(listed, skill)
	}
	return listed
}

const budgetVariable = "SLASH_COMMAND_TOOL_CHAR_BUDGET"

func fixedBudget(inv *harness.Inventory) int {
	value, _ := inv.Setting("env", budgetVariable)
	written, _ := strconv.Atoi(value.Text()) // The client ignores what is no number.
	return max(written, int(value.Number()), 0)
}

func budgetFraction(inv *harness.Inventory) float64 {
	fraction, _ := inv.Setting("skillListingBudgetFraction")
	return cmp.Or(fraction.Number(), inv.Schema.Listing.Fraction)
}

// listingBudget assumes the larger context unless the settings choose a model that lacks it.
func listingBudget(inv *harness.Inventory) int {
	usual := inv.Schema.Listing.Budget
	model, _ := inv.Setting("model")
	if capped, _ := inv.Setting("env", "CLAUDE_CODE_DISABLE_1M_CONTEXT"); inv.Schema.IsSmallModel(model.Text()) || capped.Text() == "1" {
		usual = inv.Schema.Listing.SmallBudget
	}
	return cmp.Or(fixedBudget(inv), int(math.Round(float64(usual)*budgetFraction(inv)/inv.Schema.Listing.Fraction)))
}

func roundUp(characters int) int { return (characters/500 + 1) * 500 }

// largerBudget names the setting that would make room for all.
func largerBudget(inv *harness.Inventory, needed, budget int) string {
	if fixedBudget(inv) > 0 {
		return fmt.Sprintf("raise %s to %d", budgetVariable, roundUp(needed))
	}
	thousandths := math.Ceil(1000 * budgetFraction(inv) * float64(needed) / float64(max(budget, 1)))
	return fmt.Sprintf("set skillListingBudgetFraction to %g", min(thousandths/1000, 1))
}

// withoutRoom sorts the skills as a client does that has used none of them, and gives those whose descriptions do not fit.
func withoutRoom(skills []listedSkill, room int) (lost []listedSkill) {
	slices.SortFunc(skills, func(a, b listedSkill) int {
		return cmp.Or(listingRank(a)-listingRank(b), strings.Compare(a.Name, b.Name))
	})
	for _, skill := range skills {
		if skill.size <= max(room, 0) {
			room -= skill.size
		} else {
			lost = append(lost, skill)
		}
	}
	return lost
}

func listingRank(skill listedSkill) int {
	switch {
	case skill.Scope == harness.PluginScope:
		return 2
	case skill.Kind == harness.CommandKind:
		return 1
	}
	return 0
}

func someNames(skills []listedSkill) string {
	const most = 6
	var names []string
	for _, skill := range skills[:min(len(skills), most)] {
		names = append(names, skill.Name)
	}
	if len(skills) > most {
		return strings.Join(names, ", ") + " and others"
	}
	return strings.Join(names, ", ")
}
