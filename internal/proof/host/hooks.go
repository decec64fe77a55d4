package host

import (
	"fmt"
	"slices"
	"strings"
)

// event is a moment at which a host calls `godpowers hook`.
type event struct {
	name    string // the host's
	arg     string // ours
	timeout int    // seconds
}

func events() []event {
	return []event{{"SessionStart", "session-start", 20}, {"Stop", "stop", 120}, {"PreToolUse", "pre-tool-use", 60}}
}

type (
	group struct {
		Matcher string    `json:"matcher,omitempty"`
		Hooks   []handler `json:"hooks"`
	}
	handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Windows string `json:"commandWindows,omitempty"`
		Timeout int    `json:"timeout"`
	}
)

// fromSettings is the origin (see Repeated) of the hooks in Claude Code's
// global and local settings alike, since it runs equal commands only once.
const fromSettings = "settings"

// command names no folder of this machine. `godpowers hook` itself never
// fails, so a failure means that the program is missing or broken. The start
// of a session explains that, and the other events give the status that hosts
// report as a failed hook. (Claude Code quotes a command that blocks to the
// model, which would take such an explanation for news.)
func (e event) command(origin string) string {
	otherwise := "exit 1"
	if e.name == "SessionStart" {
		otherwise = `echo '{"systemMessage":"The godpowers program is missing, so no work is being verified. Install it, or remove its hooks."}'`
	}
	return fmt.Sprintf(`PATH="$HOME/%s:$PATH" godpowers hook %s --from=%s || %s`, binaryDir, e.arg, origin, otherwise)
}

// group returns what to register with a host.
func (e event) group(host, origin string) group {
	g := group{Hooks: []handler{{Type: "command", Command: e.command(origin), Timeout: e.timeout}}}
	if e.name == "PreToolUse" {
		// No filter on the command: git may be called by its path, or through a shell.
		g.Matcher = "^Bash$"
	}
	if host == codex {
		g.Hooks[0].Windows = fmt.Sprintf(`cmd /d /c "%%USERPROFILE%%\%s\godpowers.exe" hook %s --from=%s`,
			strings.ReplaceAll(binaryDir, "/", `\`), e.arg, origin)
	}
	return g
}

func (s site) origin() string {
	if s.Key == claude {
		return fromSettings
	}
	return s.scope.String()
}

// ours reports whether command is one that we register.
func (e event) ours(command string) bool {
	return slices.ContainsFunc([]string{fromSettings, "global", "local"}, func(origin string) bool { return command == e.command(origin) })
}

// nodes reports whether command is what the Node program registers.
func (e event) nodes(command string) bool {
	script, starts := strings.CutPrefix(command, `node "`)
	script, ends := strings.CutSuffix(script, `godpowers.js" hook `+e.arg)
	return starts && ends && !strings.Contains(script, `"`)
}

// calledBy reports whether command, whoever wrote it, seems to run this hook.
func (e event) calledBy(command string) bool {
	before, _, found := strings.Cut(command, " hook "+e.arg)
	return found && mentionsGodpowers(before[strings.LastIndexAny(before, ` /\`)+1:])
}
