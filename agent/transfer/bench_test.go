package transfer_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"hsync/agent/internal/hosttest"
	"hsync/agent/transfer"
)

func BenchmarkFirstImportOf10000Files(b *testing.B) {
	harness := hosttest.Folder{}
	for skill := range 500 {
		harness[fmt.Sprintf("skills/s%d/SKILL.md", skill)] = hosttest.Text(hosttest.Skill(fmt.Sprintf("Does job %d.", skill)))
		for note := range 19 {
			harness[fmt.Sprintf("skills/s%d/notes/n%d.md", skill, note)] = hosttest.Text(strings.Repeat(fmt.Sprintf("Note %d of skill %d says little.\n", note, skill), 60))
		}
	}
	exported, err := hosttest.With(b, harness).Transfer.Export("")
	must(b, err)
	var file bytes.Buffer
	_, err = exported.WriteTo(&file)
	must(b, err)
	b.ReportAllocs()
	for b.Loop() {
		export, err := transfer.Read(bytes.NewReader(file.Bytes()))
		must(b, err)
		plan, err := hosttest.With(b, nil).Transfer.PlanImport(b.Context(), export, plainly)
		must(b, err)
		must(b, plan.Apply(b.Context()))
		if len(plan.Changes) != len(harness) {
			b.Fatalf("%d of %d files landed", len(plan.Changes), len(harness))
		}
	}
}
