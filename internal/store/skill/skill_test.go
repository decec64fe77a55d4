package skill_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"godspeed/internal/store/skill"
)

func load(t *testing.T, content string) ([]skill.Skill, []string) {
	t.Helper()
	dir := t.TempDir()
	err := errors.Join(os.Mkdir(filepath.Join(dir, "pdf"), 0o700), os.WriteFile(filepath.Join(dir, "pdf", "skill.md"), []byte(content), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	return skill.Folder{Path: dir}.Load(func(string) bool { return true })
}

func TestDescriptions(t *testing.T) {
	const want = "Use when: it's a form"
	for _, content := range []string{
		"---\ndescription: Use when: it's a form\n---\nBody",
		"\uFEFF\r\n--- \r\nDescription:\tUse when: it's a form  \r\n---\r\nBody\r\n",
		"---\ndescription: >-\n  Use when:\n  it's a form\nmetadata:\n  description: other\n---\nBody",
		"---\n# note\ndescription: 'Use when: it''s a form' # why\n---\nBody\n---\n",
		"---\ndescription:\n  \"Use when:\n  it's a form\"\n---\nBody",
		"---\rdescription: Use when: it's a form\r---\rBody",
		"# Use when: it's a form\nBody",
	} {
		if found, problems := load(t, content); len(found) != 1 || found[0].Description != want || found[0].Name != "pdf" {
			t.Errorf("%q gives %+v, %q", content, found, problems)
		}
	}
}

func TestFaults(t *testing.T) {
	for content, want := range map[string]string{
		"---\nname: a\nBody":           "closing ---",
		"---\nname: a\n---\n":          "no text",
		"---\ntrigger: a/b\n---\nBody": "letters, digits",
		strings.Repeat("a", 1<<20+1):   "1 MiB",
	} {
		if found, problems := load(t, content); len(found) != 0 || len(problems) != 1 || !strings.Contains(problems[0], want) {
			t.Errorf("%.40q gives %d skills and %q", content, len(found), problems)
		}
	}
}

func TestExpand(t *testing.T) {
	for _, c := range []struct{ body, args, want string }{
		{"$1|$2|$3", `a "b c"`, "a|b c|$3"},
		{"$0|$1|$ARGUMENTS[0]", "a b", "a|b|a"},
		{"$ARGUMENTS, $1", "$1 don't", "$1 don't, $1"},
		{"costs $100", "a", "costs $100"},
	} {
		if got, placed := (skill.Skill{Body: c.body}).Expand(c.args); got != c.want || placed != (got != c.body) {
			t.Errorf("%q with %q gives %q, %v", c.body, c.args, got, placed)
		}
	}
}
