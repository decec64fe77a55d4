package agent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/guard/audit"
	"godspeed/internal/model"
	"godspeed/internal/model/route"
	"godspeed/internal/proof/skills"
	"godspeed/internal/store/transcript"
	"godspeed/internal/tool"
	"godspeed/internal/tool/file"
)

//go:embed child.md
var childPrompt string

const (
	spawnName       = "spawn_agent"
	maxDepth        = 3
	childIterations = 25
)

// lineage is what makes a session a sub-agent. It is zero for the user's own.
type lineage struct {
	parent   *Session
	name     string // such as "agent-2.1", the first child of the second
	depth    int
	role     string // added to the system prompt
	readOnly bool
	task     route.Task // picks its model, if it is set
	turn     string     // the user's turn that its changes belong to
}

func (s *Session) root() *Session {
	if s.parent == nil {
		return s
	}
	return s.parent.root()
}

// brief is a task for a sub-agent.
type brief struct {
	Task   string `json:"task"`
	Agent  string `json:"agent"`
	Model  string `json:"model"`
	Effort string `json:"effort"`
	Reason string `json:"reason"`
}

func (s *Session) spawnTool() tool.Tool {
	spec := tool.Spec{
		Name: spawnName,
		Tier: tool.Low, // each of the sub-agent's own calls is judged
		Description: "Give a task to a sub-agent with a fresh context, and get its report. It sees only the task, so say all it needs. " +
			"Several in one reply work at once. Choose the cheapest model and effort that will do, and give the reason.",
		Schema: []byte(`{"type":"object","properties":{"task":{"type":"string","minLength":1},` +
			`"agent":{"type":"string","enum":["god-planner","god-executor","god-reviewer","god-security-auditor"],"description":"A role; leave out for none"},` +
			`"model":{"type":"string","description":"Default: yours"},"effort":{"type":"string","enum":["low","medium","high"]},` +
			`"reason":{"type":"string","description":"Why this model and effort"}},"required":["task"]}`),
		Examples: []string{`{"task":"List the callers of Parse that ignore its error.","effort":"low","reason":"only a search"}`},
	}
	return tool.Func(spec, func(_ tool.Paths, b brief) (*tool.Action, error) {
		if (b.Model != "" || b.Effort != "") && strings.TrimSpace(b.Reason) == "" {
			return nil, errors.New("give a reason for the choice of model and effort")
		}
		return &tool.Action{Subject: cmp.Or(b.Agent, "general"), Run: func(ctx context.Context, _ tool.Host) (tool.Result, error) {
			report, err := s.delegate(ctx, b)
			return tool.Result{Text: report, Summary: text.Line(report, 80)}, err
		}}, nil
	})
}

// delegate has a sub-agent do a task, and returns its report.
func (s *Session) delegate(ctx context.Context, b brief) (string, error) {
	if s.depth == maxDepth {
		return "", fmt.Errorf("sub-agents nest %d deep at most, so do this yourself", maxDepth)
	}
	child, err := s.newChild(ctx, b)
	if err != nil {
		return "", err
	}
	started := fmt.Sprintf("%s (%s) on %s, effort %s", child.name, cmp.Or(b.Agent, "general"), child.Model().Name, cmp.Or(b.Effort, "as its parent's"))
	if b.Reason != "" {
		started += ", because: " + text.Line(s.guard.Secrets.Redact(b.Reason), 200)
	}
	out, err := s.supervise(ctx, child, started, Input{Text: b.Task})
	if err != nil {
		return "", err
	}
	if out.Err != nil {
		return "", fmt.Errorf("the sub-agent did not finish: %w. Its last words: %s", out.Err, cmp.Or(out.Response, "none"))
	}
	return out.Response, nil
}

// supervise runs a sub-agent, on record. started describes it.
func (s *Session) supervise(ctx context.Context, child *Session, started string, task Input) (Outcome, error) {
	if err := s.guard.Record(audit.Note{Event: "agent_start", Text: started}); err != nil {
		return Outcome{}, err
	}
	s.notice("Started " + started)
	out := child.Prompt(ctx, task)

	root := s.root()
	root.mu.Lock()
	root.owed = append(root.owed, child.log.Spending...)
	root.mu.Unlock()
	return out, s.guard.Record(audit.Note{Event: "agent_end", Text: fmt.Sprintf("%s: %s", child.name, out.Reason)})
}

// newChild returns a session with its own context, under this one's guard and budget.
func (s *Session) newChild(ctx context.Context, b brief) (child *Session, err error) {
	s.mu.Lock()
	s.children++
	name := fmt.Sprintf("%s%d", cmp.Or(strings.TrimPrefix(s.name+".", "."), "agent-"), s.children)
	s.mu.Unlock()

	child = &Session{
		lineage: lineage{parent: s, name: name, depth: s.depth + 1, role: childPrompt, readOnly: s.readOnly, turn: s.scope().Turn},
		opts:    s.opts, log: transcript.Memory(), guard: s.guard, model: s.model, budget: s.budget,
		seen: file.NewTracker(), jobs: s.jobs, maxIterations: min(childIterations, s.MaxIterations()),
		thinking: s.thinking, chain: s.chain,
	}
	if tokens, err := ParseEffort(b.Effort); err == nil {
		child.thinking = tokens
	}
	if role, ok := skills.Find(b.Agent); ok {
		child.role += "\n" + role.Body(skills.Builtin) + "\n"
		child.readOnly = child.readOnly || role.ReadOnly
	}
	child.opts.Events = func(e Event) {
		if e.CallID != "" || e.Type == EventNotice { // its words are for its parent
			e.Agent = cmp.Or(e.Agent, name)
			s.emit(e)
		}
	}
	if b.Model != "" {
		if child.model, err = s.childModel(ctx, b.Model); err != nil {
			return nil, err
		}
	}
	child.afresh()
	child.tools, err = child.newTools()
	return child, err
}

// childModel opens a model that the model chose. The project's code goes to no
// provider, and no key is spent, that the user has not chosen.
func (s *Session) childModel(ctx context.Context, name string) (model.Model, error) {
	m, err := s.chain.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	info := m.Info()
	ours, _, _ := strings.Cut(s.Model().Name, "/")
	if _, listed := s.opts.Settings.Models[info.Name]; !listed && !info.Local && !strings.HasPrefix(info.Name, ours+"/") {
		return nil, fmt.Errorf("%s is from a provider that the user has not chosen; use a model of %s, or leave model out", info.Name, ours)
	}
	return m, nil
}

// payUp stores what sub-agents have spent.
func (s *Session) payUp() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, owed := range s.owed {
		err = errors.Join(err, s.log.Spend(owed))
	}
	s.owed = nil
	return err
}
