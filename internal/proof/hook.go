package proof

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"godspeed/internal/proof/fingerprint"
)

// maxBlocks is how often a stop is refused for the same code. An agent that
// cannot make the check pass must be able to say so.
const maxBlocks = 3

// HookInput is what Claude Code and Codex tell a hook.
type HookInput struct {
	SessionID      string `json:"session_id"`
	Cwd            string `json:"cwd"`
	StopHookActive bool   `json:"stop_hook_active"`
	ToolName       string `json:"tool_name"`
	// ToolInput has another shape for each tool.
	ToolInput json.RawMessage `json:"tool_input"`
}

// HookOutput is an answer that both hosts obey. The zero value lets them go on.
type HookOutput struct {
	Decision      string      `json:"decision,omitempty"`
	Reason        string      `json:"reason,omitempty"`
	SystemMessage string      `json:"systemMessage,omitempty"`
	Permission    *permission `json:"hookSpecificOutput,omitempty"`
	// Context is plain text for the model, printed in place of JSON.
	Context string `json:"-"`
}

type permission struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision"`
	Reason   string `json:"permissionDecisionReason"`
}

// Hook answers an event: session-start, stop or pre-tool-use. cli is the shell
// word for godpowers.
func Hook(ctx context.Context, event string, in HookInput, cli string) (HookOutput, error) {
	var err error
	if in.Cwd, err = filepath.Abs(cmp.Or(in.Cwd, os.Getenv("CLAUDE_PROJECT_DIR"))); err != nil {
		return HookOutput{}, err
	}
	p := &Project{Root: Root(in.Cwd)}
	// The agent may have left the project's folder since the session began.
	if start := os.Getenv("CLAUDE_PROJECT_DIR"); LayoutOf(p.Root) == NoLayout && filepath.IsAbs(start) {
		p.Root = Root(start)
	}
	switch event {
	case "session-start":
		return p.onSessionStart(ctx, in, cli)
	case "stop":
		return p.onStop(ctx, in, cli), nil
	case "pre-tool-use":
		return p.onToolUse(ctx, in), nil
	}
	return HookOutput{}, fmt.Errorf("unknown hook %q; the hooks are session-start, stop and pre-tool-use", event)
}

func (p *Project) onSessionStart(ctx context.Context, in HookInput, cli string) (HookOutput, error) {
	switch LayoutOf(p.Root) {
	case NoLayout:
		return HookOutput{}, nil
	case V6:
		return HookOutput{Context: "Godpowers: " + MigrateHint + "."}, nil
	}
	s, err := p.survey(ctx)
	if err != nil {
		return HookOutput{}, err
	}
	// The event comes again after a resume or a compaction.
	if start := p.session(in.SessionID); start.Rules == nil {
		start.Rules = new(s.state.rules())
		if s.treeErr == nil {
			if baseline, err := s.tree.files.Baseline(ctx); err == nil {
				start.Baseline = &baseline
			}
		}
		start.save()
	}
	return HookOutput{Context: s.status().brief() + "\nRun godpowers as: " + cli}, nil
}

func (p *Project) onStop(ctx context.Context, in HookInput, cli string) HookOutput {
	start := p.session(in.SessionID)
	if LayoutOf(p.Root) != V7 {
		if start.Rules == nil || SwitchedOff() {
			return HookOutput{}
		}
		return HookOutput{SystemMessage: "Godpowers: " + StateFile + " was removed during this session, so nothing was checked."}
	}
	v, err := p.stopGate(ctx, start, cli)
	if err != nil {
		v = StopVerdict{Block: true, Reason: "The Godpowers files cannot be read: " + oneLine(err.Error())}
	}
	if !v.Block {
		if v.warn {
			return HookOutput{SystemMessage: "Godpowers: " + v.Reason}
		}
		return HookOutput{}
	}
	if start.Tree != v.strict {
		start.Tree, start.Blocks = v.strict, 0
	}
	start.Blocks++
	// Where blocks cannot be counted, the host's own flag allows one in a row.
	if start.Blocks > maxBlocks || !start.save() && in.StopHookActive {
		return HookOutput{SystemMessage: "Godpowers: the agent stopped, but its work is NOT verified. " + v.Reason}
	}
	return HookOutput{Decision: "block", Reason: v.Reason}
}

func (p *Project) onToolUse(ctx context.Context, in HookInput) HookOutput {
	var tool struct{ Command string }
	if in.ToolName != "Bash" || json.Unmarshal(in.ToolInput, &tool) != nil {
		return HookOutput{}
	}
	for _, c := range findCommits(ctx, tool.Command, in.Cwd) {
		target := p
		if c.dir != "" && LayoutOf(Root(c.dir)) == V7 {
			target = &Project{Root: Root(c.dir)}
		}
		if LayoutOf(target.Root) != V7 {
			continue
		}
		if reason := target.refuse(ctx, c); reason != "" {
			return HookOutput{Permission: &permission{"PreToolUse", "deny", reason}}
		}
		// A session with no baseline is judged against HEAD, which is about to move.
		if start := target.session(in.SessionID); start.Baseline == nil {
			start.Baseline = new(fingerprint.Head(ctx, target.Root))
			start.save()
		}
	}
	return HookOutput{}
}
