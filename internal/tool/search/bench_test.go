package search

import (
	"encoding/json"
	"go/build"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"godspeed/internal/tool/tooltest"
)

// BenchmarkAgainstRipgrep searches the Go source tree by turns with both. Each
// pattern has too few hits for our search to stop early.
func BenchmarkAgainstRipgrep(b *testing.B) {
	if _, err := exec.LookPath("rg"); err != nil {
		b.Skip("ripgrep is not installed")
	}
	dir := filepath.Join(build.Default.GOROOT, "src")
	for _, c := range []struct{ name, pattern string }{
		{"literal", `ErrShortWrite`},
		{"common-letters", `interstate`},
		{"case-blind", `(?i)heartbeat`},
		{"case-blind-phrase", `(?i)connection reset`},
		{"alternation", `ErrShortWrite|SetLinger|NumCgoCall`},
		{"case-blind-alternation", `(?i)kludge|yikes|workaround for`},
		{"long-alternation", `giraffe|zebra|walrus|ostrich|penguin|leopard|badger|weasel|ferret|parrot|salmon|lobster`},
		{"regexp", `func \(\w+ \*\w+\) Shutdown\(`},
		{"regexp-weak-literal", `^func [A-Z]{9}`},
		{"regexp-word", `\bpars\b`},
		{"regexp-open-run", `Errorf\("[^"]*deadline`},
		{"regexp-no-literal", `[A-Z]{7}[0-9]{4}[a-z]{3}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			grep, host := realGrep(), tooltest.New(b, dir)
			args, _ := json.Marshal(grepArgs{Pattern: c.pattern})
			var ours, theirs time.Duration
			for b.Loop() {
				start := time.Now()
				result, err := host.Run(b.Context(), grep, string(args))
				if err != nil || strings.Contains(result.Text, "[Cut after") {
					b.Fatal(result.Summary, err)
				}
				ours += time.Since(start)
				start = time.Now()
				_, _ = exec.Command("rg", "--no-config", "--hidden", "-n", "-C2", c.pattern, dir).Output() // fails if nothing matches
				theirs += time.Since(start)
			}
			b.ReportMetric(float64(ours.Nanoseconds())/float64(b.N), "ns/op")
			b.ReportMetric(ours.Seconds()/theirs.Seconds(), "x-ripgrep")
		})
	}
}
