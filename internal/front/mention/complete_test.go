package mention

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestComplete(t *testing.T) {
	c := NewCompleter(tree(t, map[string]string{
		".gitignore": "out/\n*.log\n", "README.md": "", "run.log": "", "out/main.o": "", "node_modules/m/main.js": "",
		"cmd/main.go": "", "cmd/main_test.go": "", "src/domain.go": "", "src/my admin.go": "",
	}))
	c.Complete("")
	<-c.ready
	for prefix, want := range map[string]string{
		"":        "README.md|cmd/|src/|.gitignore",
		"main":    "cmd/main.go|cmd/main_test.go|src/domain.go|src/my admin.go",
		"readme":  "README.md",
		"cmdmtst": "cmd/main_test.go",
		"src/":    "src/domain.go|src/my admin.go",
		"./src/d": "src/domain.go|src/my admin.go",
		`"my ad`:  "src/my admin.go",
		"out/m":   "out/main.o",
		"run.log": "",
	} {
		if got := strings.Join(c.Complete(prefix), "|"); got != want {
			t.Errorf("%q completes to %q, want %q", prefix, got, want)
		}
	}
	outside := filepath.ToSlash(tree(t, map[string]string{"far.txt": ""}))
	if got := c.Complete(outside + "/f"); !slices.Equal(got, []string{outside + "/far.txt"}) {
		t.Errorf("outside the project: %q", got)
	}
}

func TestAStaleIndexIsRefreshed(t *testing.T) {
	dir := tree(t, map[string]string{"deep/old.go": ""})
	c := NewCompleter(dir)
	c.Complete("")
	<-c.ready
	if err := os.WriteFile(filepath.Join(dir, "deep", "new.go"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	c.mu.Lock()
	c.stale = time.Now().Add(-time.Second)
	c.mu.Unlock()
	for deadline := time.Now().Add(time.Minute); c.Complete("new") == nil; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the new file is never offered")
		}
	}
}

func BenchmarkKeystrokeOn100000Files(b *testing.B) {
	words := strings.Fields("src internal server client model view test util config handler parser render store auth index component")
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return words[random.IntN(len(words))] }
	paths := make([]string, 100_000)
	for i := range paths {
		paths[i] = fmt.Sprintf("%s/%s/%s/%s_%s%d.go", word(), word(), word(), word(), word(), i)
	}
	index := candidates(paths)
	for _, query := range []string{"r", "render", "srvhndlr", "store/auth/par", "nosuchname"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				rank(index, query)
			}
		})
	}
}
