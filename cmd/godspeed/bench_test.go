package main_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"godspeed/internal/model/script"
)

// BenchmarkTurns times the real program, with every guard on, over 100 turns of
// one kind: from the start of a reply to the arrival of the next request.
func BenchmarkTurns(b *testing.B) {
	name := func(i int) string { return fmt.Sprintf("d%d/f%d.txt", i/10, i) }
	for _, size := range []int{100, 50_000} {
		b.Run(fmt.Sprint(size, " files"), func(b *testing.B) {
			home, dir := b.TempDir(), b.TempDir()
			for i := range size {
				path := filepath.Join(dir, name(i))
				noError(b, os.MkdirAll(filepath.Dir(path), 0o755))
				noError(b, os.WriteFile(path, []byte(strings.Repeat(fmt.Sprintf("a line of file %d\n", i), 200)), 0o644))
			}
			noError(b, exec.Command("git", "init", "-q", dir).Run())
			version := 0
			for _, kind := range []struct {
				name string
				call func(i int) script.Call
			}{
				{"read", func(i int) script.Call { return readFile(name(i)) }},
				{"command", func(i int) script.Call { return sh(fmt.Sprint("true ", i)) }},
				{"command that writes", func(i int) script.Call { return sh(fmt.Sprint("echo ", i, " >> log.txt")) }},
				{"write", func(i int) script.Call { version++; return writeFile(name(i), fmt.Sprintln(version)) }},
			} {
				b.Run(kind.name, func(b *testing.B) { timeTurns(b, home, dir, kind.call) })
			}
		})
	}
}

func timeTurns(b *testing.B, home, dir string, call func(int) script.Call) {
	var starts, turns []time.Duration
	for b.Loop() {
		server, last := script.Start(), time.Now()
		lap := func(list *[]time.Duration) func(script.Request) {
			return func(r script.Request) { *list, last = append(*list, r.Arrived.Sub(last)), time.Now() }
		}
		list := &starts
		for i := range 100 {
			server.Append(script.Turn{Calls: []script.Call{call(i)}, Before: lap(list)})
			list = &turns
		}
		server.Append(script.Turn{Text: "done", Before: lap(list)})
		cmd := exec.Command(binary, "run", "-m", "openai/fake", "--max-iterations", "101", "task")
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "OPENAI_BASE_URL=" + server.URL, "GODSPEED_MAX_CONTEXT_TOKENS=1000000"}
		last = time.Now()
		if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "[denied]") {
			b.Fatalf("%v\n%s", err, out)
		}
		server.Close()
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(starts), "start-ms")
	b.ReportMetric(median(turns), "turn-ms")
}
