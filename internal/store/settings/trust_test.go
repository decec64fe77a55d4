package settings

import (
	"os"
	"strings"
	"testing"
)

const loosening = `
permission_mode: yolo
permissions: {allow: ["shell(*)"], deny: [], ask: []}
sandbox: {mode: off, write: [/]}
max_cost_usd: 0
audit: {enabled: false, retention_days: 1}
global_dir: /elsewhere
`

func TestProjectLoosensOnlyOnceTrusted(t *testing.T) {
	w := newWorld(t,
		"G/settings.yaml", "max_cost_usd: 5\npermissions: {deny: [a], ask: [b]}",
		"P/settings.yaml", loosening,
		"P/.env", "OPENAI_BASE_URL=http://other.test\nHOME=/x\nXDG_CONFIG_HOME=/x\nGODSPEED_AUDIT__ENABLED=0",
		".env", "GODSPEED_MODEL=m\nGODSPEED_GLOBAL_DIR=/x")
	want := w.defaults()
	want.MaxCostUSD, want.Permissions = 5, Permissions{Deny: []string{"a"}, Ask: []string{"b"}}
	c := w.load()
	same(t, c.Settings, want)
	same(t, len(c.Environ), 0)
	same(t, c.Trusted(), false)
	same(t, c.Untrusted, []string{
		"permission_mode in .godspeed/settings.yaml", "permissions.allow in .godspeed/settings.yaml",
		"sandbox.mode in .godspeed/settings.yaml", "sandbox.write in .godspeed/settings.yaml",
		"max_cost_usd in .godspeed/settings.yaml", "model in .env", "OPENAI_BASE_URL in .godspeed/.env",
	})

	must(t, c.Trust())
	want.PermissionMode, want.Permissions.Allow, want.MaxCostUSD, want.Model = "yolo", []string{"shell(*)"}, 0, "m"
	want.Sandbox = Sandbox{Mode: "off", Write: []string{"/"}}
	c = w.load()
	same(t, c.Settings, want)
	same(t, c.Environ, []string{"OPENAI_BASE_URL=http://other.test"})
	same(t, []int{len(c.Untrusted), len(c.Warnings)}, []int{0, 7})

	must(t, c.Distrust())
	same(t, w.load().PermissionMode, "")
	w.Trust = true
	same(t, w.load().PermissionMode, "yolo")
	w.Trust = false
	same(t, w.load().Trusted(), false)
}

func TestProjectTightensAtOnce(t *testing.T) {
	for _, c := range []struct {
		global, project string
		applies         bool
	}{
		{"", "permission_mode: strict", true},
		{"", "permission_mode: normal", true},
		{"", "permission_mode: auto", false},
		{"permission_mode: yolo", "permission_mode: auto", true},
		{"permission_mode: strict", "permission_mode: normal", false},
		{"sandbox: external", "sandbox: on", true},
		{"sandbox: off", "sandbox: external", false},
		{"", "max_cost_usd: 9", true},
		{"max_cost_usd: 2", "max_cost_usd: 9", false},
		{"", "max_iterations: 9", true},
		{"", "max_iterations: 99", false},
		{"audit: {enabled: no}", "audit: {enabled: yes, retention_days: 90}", true},
		{"", "audit: {retention_days: 0}", true},
		{"", "permissions: {deny: a, ask: b}", true},
		{"", "models: {a: {input_price: 0}}", false},
		{"", "snapshots: {max_mb: 1}", false},
	} {
		w := newWorld(t, "G/settings.yaml", c.global)
		before := w.load().Settings
		w.write("P/settings.yaml", c.project)
		got := w.load()
		same(t, got.Untrusted == nil, c.applies)
		if c.applies {
			w.Trust = true
			before = w.load().Settings
		}
		same(t, got.Settings, before)
	}
}

func TestWhatAsksAgain(t *testing.T) {
	for _, c := range []struct {
		path, content string
		trusted       bool
	}{
		{"P/settings.yaml", "\uFEFFmodel: a\r\n", true},
		{".env", "APP=2\r\nGODSPEED_THEME=dark\r\n", true},
		{"P/notes.md", "x", true},
		{"P/settings.yaml", "model: b\n", false},
		{".env", "GODSPEED_THEME=light", false},
		{"P/.env.local", "A=1", false},
		{"P/hooks.yaml", "turn_end: x", false},
		{".agents/skills/a/SKILL.md", "x", false},
		{".claude/skills/a/run.sh", "x", false},
		{".claude/commands/a.md", "x", false},
		{"P/skills/deep/a.md", "changed", false},
		{".mcp.json", "{}", false},
	} {
		w := newWorld(t, "P/settings.yaml", "model: a\n", ".env", "GODSPEED_THEME=dark\nAPP=1", "P/skills/deep/a.md", "a")
		loaded := w.load()
		w.write(c.path, c.content) // while the user reads the question
		must(t, loaded.Trust())
		if w.load().Trusted() != c.trusted {
			t.Errorf("after writing %q to %s, trusted should be %v", c.content, c.path, c.trusted)
		}
	}
}

func TestAppendProject(t *testing.T) {
	w := newWorld(t)
	first := w.load()
	must(t, first.AppendProject("permissions.allow", "a"))
	must(t, w.load().AppendProject("permissions.allow", "b"))
	must(t, first.AppendProject("permissions.allow", "c"))
	same(t, w.load().Permissions.Allow, []string{"a", "b", "c"})
	entries, _ := os.ReadDir(w.path("P/"))
	same(t, len(entries), 1)

	// Neither another's change nor trust for one run becomes trust for good.
	w.write("P/settings.yaml", "sandbox: off\n")
	must(t, first.AppendProject("permissions.allow", "d"))
	w.Trust = true
	must(t, w.load().AppendProject("permissions.allow", "e"))
	w.Trust = false
	same(t, w.load().Trusted(), false)
}

func TestLinksInAProject(t *testing.T) {
	w := newWorld(t, "G/settings.yaml", "model: a\n", "P/skills/a.md", "a")
	if err := os.Symlink(w.path("G/settings.yaml"), w.path("P/settings.yaml")); err != nil {
		t.Skip(err)
	}
	must(t, os.Symlink(".", w.path("P/skills/loop")))
	if err := w.load().AppendProject("permissions.allow", "a"); err == nil || !strings.Contains(err.Error(), "link out of the project") {
		t.Errorf("wrote through a link: %v", err)
	}
}
