package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"godspeed/internal/agent"
	"godspeed/internal/front/mention"
	"godspeed/internal/front/tui/editor"
	"godspeed/internal/guard/audit"
	"godspeed/internal/guard/sandbox"
)

// sandboxDelay keeps the start of the sandbox from slowing the first keys.
const sandboxDelay = 100 * time.Millisecond

// open is the first job. Keys are taken while it runs.
func (a *app) open(ctx context.Context) { a.fatal = a.begin(ctx, a.Options) }

// resume replaces the session with a stored one. If that fails, the session stays.
func (a *app) resume(ctx context.Context, id string) error {
	opts, err := a.Load(id)
	if err != nil {
		return err
	}
	return a.begin(ctx, opts)
}

// begin opens a session and makes it the current one. It runs on the work lane.
func (a *app) begin(ctx context.Context, opts agent.Options) error {
	opts, err := a.offerTrust(ctx, opts)
	if err != nil {
		return err
	}
	opts.Start = audit.SessionStart{Mode: "interactive"}
	opts.Events, opts.Ask, opts.Verify.Attended = a.event, a.consent, true
	opts.OfferPull, opts.PullProgress = a.offerPull, a.pullProgress
	opened, err := agent.Open(ctx, opts)
	if err != nil {
		return err
	}
	s, old := &session{opened, opts}, a.opened
	a.opened = s
	if old != nil {
		rules := old.Guard().Policy
		a.report(s.SetMode(rules.Mode(), rules.Plan()))
		a.report(old.close("another session was resumed"))
	} else if opts.Settings.LogConversations {
		prompts, err := s.historyFile().Load()
		a.report(err)
		a.post(func() { a.history.Prepend(prompts) })
	}
	history := slices.Clone(s.State().History)
	if len(history)+len(opts.Settings.Warnings) > 0 {
		<-a.themed // what is printed cannot be coloured again
	}
	a.post(func() {
		a.adopt(s)
		if opts.Resume != "" {
			a.feed.Replay(history)
			a.feed.Note("Resumed session " + s.ID() + ".")
		}
	})
	a.ensureModel(ctx)
	return nil
}

// adopt points the screen at a session.
func (a *app) adopt(s *session) {
	cfg := s.opts.Settings
	a.session, a.steering = s, nil
	a.menu.paths, a.menu.word = mention.NewCompleter(cfg.Dir), ""
	a.complete()
	a.refreshFooter()
	a.saveHistory()
	if len(cfg.Warnings) > 0 {
		a.feed.Warn(strings.Join(cfg.Warnings, "\n"))
	}
	a.after(sandboxDelay, a.probeSandbox)
}

// probeSandbox starts the sandbox, which is the only way to know its level.
func (a *app) probeSandbox() {
	s := a.session
	a.aside.do(func() {
		status := s.Guard().Sandbox.Status()
		a.post(func() {
			a.footer.sandbox = status.Level
			if lower := status.Level == sandbox.Reduced || status.Level == sandbox.Off; lower && s.opts.Settings.Sandbox.Mode == "on" {
				a.hint = fmt.Sprintf("The sandbox is %s here; `godspeed doctor` says why.", status.Level)
			}
		})
	})
}

// offerTrust asks about what the project's own settings would loosen.
func (a *app) offerTrust(ctx context.Context, opts agent.Options) (agent.Options, error) {
	cfg := opts.Settings
	if len(cfg.Untrusted) == 0 {
		return opts, nil
	}
	d := a.yesOrNo("This project has settings of its own, which wait for your trust:\n  " +
		strings.Join(cfg.Untrusted, "\n  ") + "\nTrust this project?")
	d.choices[0].label, d.choices[1].label = "yes, until its settings change", "no, go on without them"
	if a.ask(ctx, d).key != "y" {
		a.post(func() { a.feed.Note("Going on without the project's settings. `godspeed trust` applies them.") })
		return opts, nil
	}
	if err := cfg.Trust(); err != nil {
		return opts, err
	}
	return a.Load(opts.Resume)
}

func (s *session) historyFile() editor.HistoryFile {
	return editor.HistoryOf(s.opts.Settings.GlobalDir, s.Guard().Workspace()[0])
}

// saveHistory stores the new prompts, once there is a session to redact them.
func (a *app) saveHistory() {
	s, prompts := a.session, a.unsaved
	if s == nil {
		return
	}
	if a.unsaved = nil; !s.opts.Settings.LogConversations {
		return
	}
	for _, prompt := range prompts {
		a.aside.do(func() { a.report(s.historyFile().Append(s.redact(prompt))) })
	}
}
