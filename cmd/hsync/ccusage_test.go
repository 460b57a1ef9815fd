//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// writeTranscripts makes sessions of 1.5 MB from the captured records: each turn is a call, this repository's source
// as its result, and a hook's run. One call in twenty is of a skill.
func writeTranscripts(b *testing.B, dir string, megabytes int) (skillCalls int) {
	captured := func(name string, line int) string {
		data, err := os.ReadFile(filepath.Join("../../testdata/transcripts", name))
		must(b, err)
		return strings.Split(string(data), "\n")[line] + "\n"
	}
	other, skill, result, hook := captured("subagent.jsonl", 1), captured("skill-tool.jsonl", 1), captured("subagent.jsonl", 2), captured("hook-runs.jsonl", 0)
	sources, _ := filepath.Glob("../../*/*.go")
	var results []string
	for _, source := range sources {
		data, _ := os.ReadFile(source)
		text, _ := json.Marshal(string(data))
		results = append(results, strings.Replace(result, `"sub"`, strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(text)), 1))
	}
	for session, turn := 0, 0; session < megabytes*2/3; session++ {
		path := filepath.Join(dir, fmt.Sprint("-project", session%20), fmt.Sprint(session, ".jsonl"))
		must(b, os.MkdirAll(filepath.Dir(path), 0o700))
		file, err := os.Create(path)
		must(b, err)
		out := bufio.NewWriter(file)
		for size := 0; size < 1.5e6; turn++ {
			call := other
			if turn%20 == 0 {
				call, skillCalls = skill, skillCalls+1
			}
			text := strings.NewReplacer("toolu_", fmt.Sprint("toolu_", turn, "x"), "msg_", fmt.Sprint("msg_", turn, "x")).Replace(call + hook)
			n, _ := out.WriteString(text + results[turn%len(results)])
			size += n
		}
		must(b, out.Flush())
		must(b, file.Close())
	}
	return skillCalls
}

// BenchmarkUsage runs beside ccusage when HSYNC_TEST_CCUSAGE names it.
func BenchmarkUsage(b *testing.B) {
	for _, megabytes := range []int{300, 3000} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			h := newHost(b, "mac", healthy.with(files{"skills/greet/SKILL.md": skill("Greets.")}))
			want := writeTranscripts(b, h.path("projects"), megabytes)
			measure := func(name string, before func(), program string, args ...string) {
				b.Run(name, func(b *testing.B) {
					var peak int64
					var spent time.Duration
					for b.Loop() {
						before()
						cmd, start := h.command(program, args...), time.Now()
						must(b, cmd.Run())
						spent, peak = spent+time.Since(start), max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
					}
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(spent.Seconds()*1000/float64(b.N), "ms")
					b.ReportMetric(float64(peak)/1024, "MiB")
				})
			}
			h.wantUses(map[string]int{"skill/greet": want})
			measure("first", func() { must(b, os.RemoveAll(filepath.Join(h.state(), "usage"))) }, h.program, "usage")
			measure("rerun", func() {}, h.program, "usage")
			if ccusage := os.Getenv("HSYNC_TEST_CCUSAGE"); ccusage != "" {
				measure("ccusage", func() {}, ccusage, "daily", "--offline", "--json")
			}
		})
	}
}
