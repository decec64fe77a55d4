package fingerprint

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestIndexAsGitReadsIt compares the parser with git, and then feeds it every
// truncation and every inverted byte, none of which may make it panic.
func TestIndexAsGitReadsIt(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	git := func(args ...string) {
		t.Helper()
		if out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	for _, name := range []string{"a", "ab", "b" + strings.Repeat("c", 140), "é d", "later"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(name), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	git("init")
	git("add", ".", ":!later")
	for _, step := range [][]string{{"write-tree"}, {"update-index", "--skip-worktree", "ab"}, {"add", "-N", "later"}, {"update-index", "--index-version", "4"}} {
		git(step...)
		data, err := os.ReadFile(filepath.Join(dir, ".git", "index"))
		if err != nil {
			t.Fatal(err)
		}
		got, err := parseIndex(data, 20, "")
		want, gitErr := (&repository{root: dir}).listIndex(t.Context())
		same := func(a, b file) bool {
			const lengthAndExtended = 0xfff | flagExtended
			a.flags, b.flags = a.flags&^lengthAndExtended, b.flags&^lengthAndExtended
			return a == b
		}
		if err != nil || gitErr != nil || len(got) < 4 || !slices.EqualFunc(got, want, same) {
			t.Fatalf("after %v:\n got %+v, %v\nwant %+v, %v", step, got, err, want, gitErr)
		}
		for i := range data {
			_, _ = parseIndex(data[:i], 20, "")
			data[i] ^= 0xff
			_, _ = parseIndex(data, 20, "")
			data[i] ^= 0xff
		}
	}
}
