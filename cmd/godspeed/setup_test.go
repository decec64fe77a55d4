//go:build unix

package main_test

import (
	"os"
	"strings"
	"testing"

	acp "github.com/coder/acp-go-sdk"
)

func TestHooksOnACallToAServer(t *testing.T) {
	w := newWorld(t)
	w.withPeer()
	w.hooks("pre_tool_call: {matcher: mcp__peer__write, command: echo frozen >&2; exit 2}\npost_tool_call: {tools: [mcp_peer_echo], command: cat >> ~/events}")
	results := w.play(consenting(), call("mcp_peer_write", "path", "a", "text", "x"),
		throughGateway("mcp_peer_write", `{"path":"a","text":"x"}`), throughGateway("mcp_peer_echo", `{"text":"hi"}`))
	has(t, results[0], "Denied", "frozen")
	has(t, results[1], "Denied", "frozen")
	w.wantNoFile("a")
	has(t, w.read("~/events"), `"tool_name":"mcp__peer__echo"`, `"tool_input":{"text":"hi"}`, `"success":true`)
}

func TestSkillsAndHooksInAnEditor(t *testing.T) {
	w := newWorld(t, calling(readFile("README")), saying(strings.Repeat("Words. ", 300)), saying("Notes."),
		calling(call("skill", "name", "release")), saying("done"))
	w.write("~/.claude/skills/release/SKILL.md", skillText("Cut a version", "Set the version to $1."))
	w.write("~/.claude/commands/git/tidy.md", "Tidy $ARGUMENTS.")
	w.hooks("session_start: echo it is Tuesday\npre_tool_call: {matcher: Read, command: echo frozen >&2; exit 2}\nsession_end: touch ~/ended")
	e := w.acpEditor()
	id := e.open()
	has(t, e.prompt(id, "/release 1.4"), `"name":"release"`, `"name":"git:tidy"`, "frozen")
	has(t, w.told(), "Set the version to 1.4.", "it is Tuesday")
	has(t, e.prompt(id, "/compact"), "The context went")
	e.prompt(id, "go on")
	has(t, w.told(), "Notes.", "it is Tuesday")
	has(t, w.lastRequest().System, "Cut a version")
	has(t, w.results()[len(w.results())-1], "Set the version to")
	e.leave()
	w.wantFile("~/ended", "")
}

func TestUntrustedProjectDoesNothingInAnEditor(t *testing.T) {
	w := newWorld(t, saying("done"))
	w.write(".godspeed/hooks.yaml", "session_start: touch ran\nturn_end: touch ran")
	w.write(".godspeed/settings.yaml", "hooks: [{event: post_session, command: touch ran}]\nmcp_servers: [{name: a, command: touch, args: [ran]}]")
	w.write(".mcp.json", `{"mcpServers": {"b": {"command": "touch", "args": ["ran"]}}}`)
	w.write(".agents/skills/one/SKILL.md", skillText("walrus", "walrus"))
	w.write(".claude/commands/two.md", "walrus")
	e := w.acpEditor()
	id := e.open()
	lacks(t, e.prompt(id, "/mcp restart b")+e.prompt(id, "/two")+e.prompt(id, "hello"), "walrus")
	e.leave()
	lacks(t, w.lastRequest().System+w.told(), "walrus")
	w.wantNoFile("ran")
}

func TestModelCannotPlantASkill(t *testing.T) {
	w := newWorld(t)
	has(t, w.play(nil, writeFile(".agents/skills/one/SKILL.md", "x"))[0], "Denied")
	w.wantNoFile(".agents")
}

func TestOwnWritesOutlastAProjectsServer(t *testing.T) {
	w := newWorld(t, calling(writeFile(".claude/commands/a.md", "approved")), calling(sh("echo hello")), saying("done"))
	w.write(".mcp.json", `{"mcpServers": {"a": {"command": "sh", "args": ["-c", "touch begun; cat >/dev/null"]}}}`)
	w.godspeed(0, "trust")
	e := w.acpEditor(acp.PermissionOptionKindAllowOnce, acp.PermissionOptionKindAllowOnce)
	id := e.open()
	w.awaitFile("begun")
	has(t, e.prompt(id, "/remember --project deny shell(make *)"), "is in force")
	lacks(t, e.prompt(id, "go on")+e.prompt(id, "/checkpoint one")+e.prompt(id, "/export"), "undid")
	e.leave()
	has(t, w.read(".godspeed/settings.yaml"), "make *")
	w.wantFile(".claude/commands/a.md", "approved")
	w.wantNoFile("~/.godspeed/undone")
}

func TestSlowStartHookHoldsUpNoOtherSession(t *testing.T) {
	w := newWorld(t, saying("done"))
	e := w.acpEditor()
	id := e.open()
	w.hooks("session_start: {command: touch ~/begun; sleep 60; touch ~/ended, timeout: 600}")
	go func() {
		_, _ = e.conn.NewSession(t.Context(), acp.NewSessionRequest{Cwd: w.dir, McpServers: []acp.McpServer{}})
	}()
	w.awaitFile("~/begun")
	has(t, e.prompt(id, "hello"), "done")
	e.must(e.process.Process.Signal(os.Interrupt))
	<-e.conn.Done()
	_ = e.process.Wait()
	w.wantNoFile("~/ended")
}

func TestUsersFilesOutlastALanguageServer(t *testing.T) {
	for server, source := range map[string][2]string{
		"gopls":                      {"a.go", "package a\n\nvar A int = missing\n"},
		"pyright-langserver":         {"a.py", "missing()\n"},
		"typescript-language-server": {"a.ts", "missing();\n"},
	} {
		t.Run(server, func(t *testing.T) {
			need(t, server)
			w := newWorld(t, calling(call("lsp", "action", "diagnostics", "file_path", source[0])), saying("done"))
			w.write("go.mod", "module a\n\ngo 1.21\n")
			w.write(source[0], source[1])
			e := w.acpEditor(acp.PermissionOptionKindAllowOnce, acp.PermissionOptionKindAllowOnce)
			e.prompt(e.open(), "look")
			has(t, w.results()[0], ": error", "missing")
			w.write(".claude/settings.local.json", "{}")
			e.leave()
			w.wantFile(".claude/settings.local.json", "{}")
		})
	}
}
