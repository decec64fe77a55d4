// Package policy decides whether an action runs, asks first, or is refused.
// It judges effects, on resolved paths and parsed commands, and runs nothing.
package policy

import (
	"fmt"
	"strings"

	"godspeed/internal/tool"
)

// Mode says how much runs without a question.
type Mode string

// The permission modes, from the most questions to none.
const (
	Strict Mode = "strict"
	Normal Mode = "normal"
	Auto   Mode = "auto"
	Yolo   Mode = "yolo"
)

// ParseMode returns the mode that name stands for, in any letter case.
func ParseMode(name string) (Mode, error) {
	switch mode := Mode(strings.ToLower(strings.TrimSpace(name))); mode {
	case Strict, Normal, Auto, Yolo:
		return mode, nil
	}
	return "", fmt.Errorf("unknown permission mode %q: use strict, normal, auto or yolo", name)
}

// Config is what a Policy is made from. The functions may be nil.
type Config struct {
	Mode             Mode // Normal if empty
	Allow, Ask, Deny []string

	Dir       string   // the project folder, resolved
	Workspace []string // resolved; Dir if empty
	Home      string
	StateDir  string   // this program's own folder, which is protected
	AuditDir  string   // so is the folder of its logs
	Readable  []string // folders that may be read although outside the workspace or under StateDir

	// The settings sandbox.read, sandbox.write, sandbox.env, sandbox.outside and network.allow.
	SandboxRead, SandboxWrite, SandboxEnv, SandboxOutside, NetworkAllow []string

	// Protected reports whether a file or folder is a store of secrets.
	Protected func(resolved string) bool
	// Confined reports whether the sandbox keeps commands from secrets and
	// within the workspace. It is called only when the answer matters.
	Confined func() bool
	// Exposed returns a protected path, if only that keeps Confined from holding.
	Exposed func() string
	// Temp returns where on this machine the file is that commands know as path,
	// if that is in their private temporary folder, and otherwise "".
	Temp func(path string) string
	// Hook reports whether git runs this file of the workspace as a hook.
	Hook func(resolved string) bool
	// AtRisk returns the files that a command would really lose. If there are
	// none, there is no question.
	AtRisk func(Loss) []string
}

// LossKind says which files a command discards.
type LossKind string

// The kinds of loss.
const (
	Uncommitted LossKind = "uncommitted" // changes to tracked files: git reset --hard, restore
	Untracked   LossKind = "untracked"   // git clean
	Ignored     LossKind = "ignored"     // git clean -x
	Unsaved     LossKind = "unsaved"     // files that no snapshot holds: rm, mv, >
)

// Loss is what a command may discard.
type Loss struct {
	Kind  LossKind
	Paths []string // resolved; a folder means all below it
	Turn  string   // that of the Request
}

// Request is an action to be judged.
type Request struct {
	Tool    tool.Spec
	Subject string
	Effects tool.Effects
	Turn    string // the turn that it is part of
}

// Verdict is the answer to a Request.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// Decision is a verdict, why it was reached, and how to run the action.
type Decision struct {
	Verdict Verdict
	Reason  string // one sentence that names the command, path or rule at fault
	// Grants are the narrowest additions that let a rerun pass unasked. There
	// are none if the action asks each time or nothing can lift the denial.
	Grants []Grant
	Losses []string // the files that would be lost
	Shown  []string // what the command reads of the real /tmp, which the sandbox would hide

	Review   bool // edits need a diff review, even with Allow
	ReadOnly bool // changes nothing: may run in parallel and needs no snapshot
	Git      bool // only git and read-only commands, some of which write .git
	Status   bool // runs git status, which takes a masked file for a changed one
	Mixed    bool // git would have to write .git beside other programs
	Outside  bool // runs outside the sandbox
	Ordinary bool // asks only as a command in the sandbox: allowing shell(*) covers all such
	Named    bool // an allow rule names the tool, and so covers its programs in the sandbox
	Edits    bool // asks only because it edits the workspace
}

// Grant is a value to add to a list in the settings.
type Grant struct {
	Key   string
	Value string
}

// The settings that a Grant can add to.
const (
	KeyAllow   = "permissions.allow"
	KeyNetwork = "network.allow"
	KeyOutside = "sandbox.outside"
	KeyRead    = "sandbox.read"
	KeyWrite   = "sandbox.write"
	KeyEnv     = "sandbox.env"
)

// SignEntry is the entry of sandbox.outside that lets git sign with the user's key.
const SignEntry = "git:sign"

// Rule is a rule in force, as it was written.
type Rule struct {
	Verdict Verdict
	Text    string
	Session bool // granted for this session
}

// Openings are the ways out of the sandbox that are in force. Paths are resolved.
type Openings struct {
	Read, Write, Env, Hosts []string
}

// ConfigNames returns the names, relative to a workspace, of the files and
// folders that configure this program, other agents, or what editors run unasked.
func ConfigNames() []string {
	return []string{
		".godspeed", ".agents", ".claude", ".codex", ".gemini", ".cursor", ".windsurf", ".opencode", ".pi", ".crush",
		".mcp.json", "opencode.json", "opencode.jsonc", "crush.json", ".crush.json", ".aider.conf.yml",
		".vscode/tasks.json", ".vscode/settings.json", ".vscode/mcp.json", ".zed/settings.json", ".zed/tasks.json",
	}
}

// HomeConfigNames is ConfigNames for the home folder, which a workspace may hold.
// What a shell runs at its start decides what git and every agent run.
func HomeConfigNames() []string {
	return []string{
		".gitconfig", ".config/git", ".config/opencode", ".config/crush", ".config/fish",
		".profile", ".bash_profile", ".bash_login", ".bashrc", ".zshenv", ".zprofile", ".zshrc", ".zlogin",
	}
}
