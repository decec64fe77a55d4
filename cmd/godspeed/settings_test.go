package main_test

import (
	"strings"
	"testing"
)

func TestInit(t *testing.T) {
	w := newWorld(t, saying("ok"))
	has(t, w.godspeed(0, "init").stdout, "Created", "settings.yaml")
	lacks(t, w.run().stderr, "godspeed:")
	w.settings("model: mine\n")
	has(t, w.godspeed(0, "init").stdout, "exists")
	w.wantFile("~/.godspeed/settings.yaml", "model: mine\n")
}

func TestSettingsPrecedence(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env[:3], w.env[4:]...) // without GODSPEED_MODEL
	chosen := func(args ...string) string {
		w.model.Append(saying("ok"))
		w.run(append(args, "--trust")...)
		return w.lastRequest().Model
	}
	w.settings("\ufeffmodel: openai/global\r\n")
	equal(t, "model", chosen(), "global")
	w.write(".godspeed/settings.yaml", "model: openai/project\n")
	equal(t, "model", chosen(), "project")
	w.write(".env", "GODSPEED_MODEL=openai/dotenv\n")
	equal(t, "model", chosen(), "dotenv")
	w.setenv("GODSPEED_MODEL=openai/env")
	equal(t, "model", chosen(), "env")
	equal(t, "model", chosen("-m", "openai/flag"), "flag")
}

func TestKeyFromAnEnvFile(t *testing.T) {
	w := newWorld(t, saying("ok"))
	w.write("~/.godspeed/.env", "ANTHROPIC_API_KEY=\"from-the-file\"\r\nANTHROPIC_BASE_URL="+w.model.URL+"\r\n")
	w.run("-m", "anthropic/fake")
	header := w.lastRequest().Header
	has(t, header.Get("X-Api-Key")+header.Get("Authorization"), "from-the-file")
}

func TestBadSettings(t *testing.T) {
	w := newWorld(t, saying("ok"))
	w.settings("model: a\npermissions:\n  deny: [\"shell(rm *)\"\nmax_iterations: 3\n")
	has(t, w.godspeed(5, "run", "task").stderr, w.path("~/.godspeed/settings.yaml")+":")
	w.settings("permissions:\n  deny: [\"shell(rm *\"]\n")
	has(t, w.godspeed(5, "run", "task").stderr, "shell(rm *")
	equal(t, "requests", len(w.model.Requests()), 0)
	w.settings("max_iteratoins: 3\npermissions: {deny: [\"shel(rm *)\", \"Bash(rm *)\", \"WebFetch\", \"mcp_x_y\"]}")
	warnings := w.run().stderr
	has(t, warnings, "max_iteratoins", "max_iterations", "shel(rm *) has no effect")
	lacks(t, warnings, "Bash", "WebFetch", "mcp_x_y")
}

func TestProjectDirBringsItsOwnSettings(t *testing.T) {
	w := newWorld(t, calling(readFile("private.txt")), saying("ok"))
	w.write(".godspeed/settings.yaml", "permissions: {deny: [\"FileRead(private.txt)\"]}")
	w.write("private.txt", "hidden words")
	p := w.command("run", "-d", w.dir, "task")
	p.Dir = w.home
	p.start().wait(0)
	has(t, w.results()[0], "Denied", "private.txt")
}

func TestFoldersForStoredData(t *testing.T) {
	w := newWorld(t, saying("ok"), saying("ok"))
	w.settings("global_dir: ~/moved\naudit: {enabled: false}")
	has(t, w.run("--json-output").result().AuditLogPath, w.path("~/moved/audit/"))
	logs := w.path("~/logs")
	id := w.run("--json-output", "--audit-dir", logs).result().SessionID
	has(t, w.godspeed(0, "audit", "verify", id, "--audit-dir", logs).stdout, "VALID")
	w.godspeed(1, "audit", "verify", id)
}

func TestInstructions(t *testing.T) {
	w := newWorld(t)
	w.write("GODSPEED.md", "Rule one.\n")
	w.write("AGENTS.md", "Rule two.\n")
	w.write("CLAUDE.md", "\ufeffRule two.\r\n")
	w.write(".cursorrules", "Rule three.\n")
	w.write("sub/AGENTS.md", "Folder rule.\n")
	w.write("sub/file", "x")
	w.play(nil, readFile("README"), readFile("sub/file"), readFile("sub/file"))

	system := w.lastRequest().System
	has(t, system, "Rule one.", "Rule three.")
	equal(t, "copies of identical content", strings.Count(system, "Rule two."), 1)
	lacks(t, string(w.model.Requests()[1].Body), "Folder rule.")
	equal(t, "copies of the folder's rule", strings.Count(w.told(), "Folder rule."), 1)
	wantGrowingHistory(t, w.model.Requests())

	w.write("RULES.txt", "Custom rule.")
	w.settings("context: {project_instructions: RULES.txt}")
	w.play(nil)
	has(t, w.lastRequest().System, "Custom rule.")
	lacks(t, w.lastRequest().System, "Rule two.")
}

func TestSearchRespectsIgnoresAndExcludes(t *testing.T) {
	w := newWorld(t)
	w.settings("context: {exclude: [generated/]}")
	w.write(".gitignore", "ignored/\n")
	for _, name := range []string{"src/a.txt", "ignored/b.txt", "generated/c.txt"} {
		w.write(name, "needle\n")
	}
	for _, result := range w.play(nil, call("grep_search", "pattern", "needle"), call("glob_search", "pattern", "*.txt")) {
		has(t, result, "src/a.txt")
		lacks(t, result, "b.txt", "c.txt")
	}
}

func TestProjectTrust(t *testing.T) {
	w := newWorld(t)
	w.settings("permissions: {deny: [\"shell(touch denied)\"]}")
	project := "permissions:\n  allow: [\"shell(*)\"]\n  deny: []\naudit: {enabled: false}\n"
	w.write(".godspeed/settings.yaml", project)
	explain := func(call string) string {
		verdict, _, _ := strings.Cut(w.godspeed(0, "permissions", "explain", "--sandbox", "external", call).stdout, "\n")
		return verdict
	}
	equal(t, "untrusted", explain("shell(make)"), "ask")
	has(t, w.godspeed(0, "doctor").stdout, "not trusted")
	has(t, w.godspeed(0, "trust").stdout, "permissions.allow")
	equal(t, "trusted", explain("shell(make)"), "allow")
	equal(t, "a global deny", explain("shell(touch denied)"), "deny")
	w.write(".godspeed/settings.yaml", project+"network: {allow: [example.invalid]}\n")
	equal(t, "changed", explain("shell(make)"), "ask")
	w.godspeed(0, "trust")
	w.godspeed(0, "trust", "--revoke")
	equal(t, "revoked", explain("shell(make)"), "ask")
}

func TestUntrustedProjectCannotRedirectTheModel(t *testing.T) {
	w := newWorld(t, saying("ours"))
	w.write("~/.godspeed/.env", "ANTHROPIC_API_KEY=dummy\nANTHROPIC_BASE_URL="+w.model.URL+"\n")
	other := serialWorld(t, saying("theirs"))
	w.write(".godspeed/.env", "ANTHROPIC_BASE_URL="+other.model.URL+"\n")
	out := w.run("-m", "anthropic/fake")
	has(t, out.stdout, "ours")
	has(t, out.stderr, "godspeed trust", "ANTHROPIC_BASE_URL")
	has(t, w.run("-m", "anthropic/fake", "--trust").stdout, "theirs")
}
