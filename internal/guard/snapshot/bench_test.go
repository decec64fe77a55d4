package snapshot

import (
	"fmt"
	"os"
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

func BenchmarkLargeRepository(b *testing.B) {
	w := project(b, 50_000)
	run := func(name string, f func(w *world)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				f(w)
			}
		})
	}
	run("first snapshot", func(w *world) {
		w.restart()
		w.must(os.RemoveAll(w.data))
		w.take()
	})
	run("git status", func(w *world) { w.git("status", "--porcelain") })
	run("unchanged", func(w *world) { w.take() })
	run("unchanged, new process", func(w *world) { w.restart(); w.take() })
	n := 0
	run("command that writes", func(w *world) {
		n++
		w.command("1", func() { w.write("pkg0/module0/file0.go", fmt.Sprint(n)) })
	})
}

func BenchmarkSmallProject(b *testing.B) {
	w := project(b, 100)
	n := 0
	for _, bench := range []struct {
		name string
		run  func()
	}{
		{"git status", func() { w.git("status", "--porcelain") }},
		{"command", func() { w.command("1", func() {}) }},
		{"command that writes", func() {
			w.command("1", func() { w.write(fmt.Sprint("out", n%2), ""); w.remove(fmt.Sprint("out", 1-n%2)) })
		}},
		{"edit", func() { w.must(w.journal.Edit("1", w.path("a"), nil, fmt.Append(nil, n), true)) }},
	} {
		b.Run(bench.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				n++
				bench.run()
			}
		})
	}
}
