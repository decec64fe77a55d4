package snapshot

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// project makes a committed repository of files of 4 KB on average, ten to a
// folder, with an ignored node_modules a fifth of its size.
func project(b *testing.B, files int) *world {
	w := newWorld(b)
	w.write(".gitignore", "node_modules/\n*.log\n/dist\n.env\n")
	for i := range files {
		w.write(fmt.Sprintf("pkg%d/module%d/file%d.go", i/500, i/10, i), strings.Repeat(fmt.Sprintf("// line of %8d\n", i), 1+i%400))
		if i%5 == 0 {
			w.write(fmt.Sprintf("node_modules/m%d/%d.js", i/50, i), "x")
		}
	}
	w.git("init")
	w.git("-c", "core.looseCompression=0", "add", ".")
	w.git("commit", "-qm", "first")
	time.Sleep(time.Second) // git distrusts files from the second of its index
	w.git("status")
	return w
}

// measure alternates f with git status, and reports the median time of each, so
// that a busy machine slows both alike.
func (w *world) measure(b *testing.B, name string, f func(round int)) {
	b.Run(name, func(b *testing.B) {
		var ours, gits []time.Duration
		for b.Loop() {
			start := time.Now()
			f(len(ours))
			ours = append(ours, time.Since(start))
			start = time.Now()
			w.git("status", "--porcelain")
			gits = append(gits, time.Since(start))
		}
		median := func(times []time.Duration) float64 {
			slices.Sort(times)
			return times[len(times)/2].Seconds() * 1000
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(ours), "ms")
		b.ReportMetric(median(gits), "ms-git-status")
	})
}

func BenchmarkSnapshot(b *testing.B) {
	for _, files := range []int{100, 50_000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			w := project(b, files)
			w.measure(b, "first", func(round int) {
				w.data = filepath.Join(w.outside, fmt.Sprint(round), "snapshots")
				w.restart()
				w.take()
			})
			w.measure(b, "unchanged", func(int) { w.take() })
			w.measure(b, "unchanged, new process", func(int) { w.restart(); w.take() })
			w.measure(b, "command", func(int) { w.command("1", func() {}) })
			w.measure(b, "command that writes", func(round int) {
				w.command("1", func() { w.write(fmt.Sprint("pkg0/module0/new", round), fmt.Sprint(round)) })
			})
			w.measure(b, "edit", func(round int) {
				w.must(w.journal.Edit("1", w.path("a"), nil, fmt.Append(nil, round), true))
			})
		})
	}
}
