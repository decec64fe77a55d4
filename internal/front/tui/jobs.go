package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"godspeed/internal/agent"
	"godspeed/internal/agent/done"
	"godspeed/internal/base/text"
	"godspeed/internal/front/mention"
	"godspeed/internal/front/slash"
	"godspeed/internal/front/tui/editor"
)

const (
	working = "Working"
	// longTurn is how long a turn takes before its end is announced.
	longTurn = 15 * time.Second
)

// job is something that needs the session to itself. Jobs run one at a time, on the work lane.
type job struct {
	draft  editor.Draft // what the user typed for it, if anything
	status string       // shown while it runs
	turn   bool         // it can be steered
	own    bool         // it is the user's own shell command
	run    func(context.Context)

	ctx   context.Context
	since time.Time
}

// steer is a prompt that waits for the running turn to take it.
type steer struct {
	draft editor.Draft
	sent  string // its text as the session has it
}

// submit acts on what has been typed: a command of the interface or the shell, or a prompt.
func (a *app) submit() {
	draft := a.editor.Take()
	a.complete()
	if draft.Text == "" {
		return
	}
	a.typedAt = time.Time{} // the thought is finished
	line := draft.Full()
	a.history.Add(line)
	a.unsaved = append(a.unsaved, line)
	a.saveHistory()
	switch {
	case draft.Text[0] == '!':
		a.enqueue(&job{draft: draft, status: "Running", own: true, run: func(ctx context.Context) {
			a.report(a.opened.Shell(ctx, strings.TrimSpace(line[1:])))
		}})
	case isCommand(draft.Text):
		a.slash(draft)
	case a.steerable() && len(a.queue) == 0: // it must not overtake a command such as /clear
		a.steer(draft)
	default:
		a.enqueue(a.turnJob(draft, func(ctx context.Context) agent.Input { return a.expand(ctx, a.opened, draft) }))
	}
}

// isCommand tells /help from a prompt that starts with a path, such as /tmp/shot.png.
func isCommand(line string) bool {
	return line[0] == '/' && !strings.ContainsAny(strings.Fields(line)[0][1:], "/.")
}

func (a *app) steerable() bool { return a.job != nil && a.job.turn && a.job.ctx.Err() == nil }

func (a *app) enqueue(j *job) {
	a.queue = append(a.queue, j)
	a.next()
}

// follow has a job run right after the current one, ahead of what was typed since.
func (a *app) follow(j *job) {
	a.queue = slices.Insert(a.queue, 0, j)
	a.next()
}

// masked returns what the user typed as the model gets it, without the secrets that are known.
func (a *app) masked(typed string) string {
	if a.session == nil {
		return typed
	}
	return a.session.Guard().Secrets.Redact(typed)
}

// next starts the first job that waits, if none runs.
func (a *app) next() {
	if a.job != nil || len(a.queue) == 0 || a.quitting {
		return
	}
	j := a.queue[0]
	a.job, a.queue = j, slices.Delete(a.queue, 0, 1)
	j.ctx, j.since, a.feed.WholeOutput = a.ctx, time.Now(), j.own
	if j.draft.Text != "" {
		a.feed.User(a.masked(j.draft.Text))
	}
	a.tick(j)
	a.work.do(func() {
		j.run(j.ctx)
		if a.opened == nil {
			a.post(a.quit)
			return
		}
		a.post(a.finish)
		a.survey(a.opened)
	})
}

// tick has the time that a job has taken redrawn every second.
func (a *app) tick(j *job) {
	if a.job == j {
		a.after(time.Second, func() { a.tick(j) })
	}
}

// finish follows a job. What was typed too late for it starts the next turn.
func (a *app) finish() {
	j := a.job
	a.job = nil
	a.feed.End()
	a.refreshFooter()
	if j.turn && j.ctx.Err() == nil && time.Since(j.since) >= longTurn {
		a.notify("The turn has ended")
	}
	if j.turn {
		if late := a.session.Unsteer(); len(late) > 0 {
			for _, input := range late[1:] {
				a.session.Steer(input)
			}
			a.follow(a.inputJob(a.unsteered(late[0].Text), late[0]))
		}
	}
	a.next()
}

// interrupt cancels what runs, and gives all that waits back to the editor.
func (a *app) interrupt() {
	if a.job == nil || a.job.status != "" { // what is not shown to run is not meant
		a.cancel()
		a.ctx, a.cancel = context.WithCancel(a.life)
	}
	var drafts []editor.Draft
	if a.session != nil {
		for _, input := range a.session.Unsteer() {
			drafts = append(drafts, a.unsteered(input.Text))
		}
		a.session.Pause(false)
	}
	for _, j := range a.queue {
		drafts = append(drafts, j.draft)
	}
	if a.queue = nil; len(drafts) > 0 {
		a.editor.Restore(drafts...)
	}
}

// setStatus changes what the running job is said to do. It is for the work lane.
func (a *app) setStatus(status string) {
	a.post(func() {
		if a.job != nil {
			a.job.status = status
		}
	})
}

// waiting returns what has been typed and not yet taken up.
func (a *app) waiting() []editor.Draft {
	var drafts []editor.Draft
	for _, s := range a.steering {
		drafts = append(drafts, s.draft)
	}
	for _, j := range a.queue {
		if j.draft.Text != "" {
			drafts = append(drafts, j.draft)
		}
	}
	return drafts
}

// steer hands a prompt to the running turn, or to whatever has come after it
// by the time that its mentions are attached.
func (a *app) steer(draft editor.Draft) {
	ctx, s := a.ctx, a.session
	a.aside.do(func() {
		input := a.expand(ctx, s, draft)
		input.Text = s.redact(input.Text)
		a.post(func() {
			switch {
			case ctx.Err() != nil:
				a.editor.Restore(draft)
			case a.steerable():
				a.steering = append(a.steering, steer{draft, input.Text})
				a.session.Steer(input)
			default:
				a.enqueue(a.inputJob(draft, input))
			}
		})
	})
}

// unsteered returns what the user typed for a text that has left the session's queue.
func (a *app) unsteered(sent string) editor.Draft {
	i := slices.IndexFunc(a.steering, func(s steer) bool { return s.sent == sent })
	if i < 0 {
		return editor.Draft{Text: sent} // a command put it there
	}
	draft := a.steering[i].draft
	a.steering = slices.Delete(a.steering, i, i+1)
	return draft
}

// expand attaches what the typed part of a draft mentions. A long paste mentions nothing.
func (a *app) expand(ctx context.Context, s *session, draft editor.Draft) agent.Input {
	input, notes := mention.Expand(ctx, s.Session, draft.Text)
	if len(notes) > 0 {
		a.post(func() { a.feed.Note(strings.Join(notes, "\n")) })
	}
	input.Typed = draft.Text
	input.Text, input.Media = draft.Fill(input.Text), append(input.Media, draft.Images()...)
	return input
}

func (a *app) inputJob(draft editor.Draft, input agent.Input) *job {
	return a.turnJob(draft, func(context.Context) agent.Input { return input })
}

func (a *app) turnJob(draft editor.Draft, input func(context.Context) agent.Input) *job {
	return &job{draft: draft, status: working, turn: true, run: func(ctx context.Context) {
		if !a.ensureModel(ctx) {
			a.post(func() {
				a.interrupt()
				a.editor.Restore(draft)
			})
			return
		}
		a.converse(ctx, input(ctx))
	}}
}

// converse runs a turn, and offers to go on each time that it meets the limit.
func (a *app) converse(ctx context.Context, input agent.Input) {
	s := a.opened
	out := s.Prompt(ctx, input)
	for out.Reason == agent.MaxIterations {
		d := a.yesOrNo(fmt.Sprintf("This turn has reached its limit of %s. Go on?", text.Count(s.MaxIterations(), "iteration")))
		if d.ofTurn = true; a.ask(ctx, d).key != "y" {
			break
		}
		out = s.Continue(ctx)
	}
	a.post(func() { a.feed.Outcome(out) })
}

// event shows what the session did. It is called from the session's goroutines.
func (a *app) event(e agent.Event) {
	select {
	case <-a.closed:
		if e.Type == agent.EventNotice { // closing the session may bring some
			fmt.Fprintln(a.out, text.Printable(e.Text))
		}
		return
	default:
	}
	a.post(func() {
		switch e.Type {
		case agent.EventSteered:
			e.Text = a.masked(a.unsteered(e.Text).Text)
		case agent.EventReply:
			a.footer.used = max(a.footer.used, e.Usage.Input+e.Usage.Output)
			a.refreshFooter()
		}
		if len(e.Changed) > 0 {
			a.footer.judge(done.Verdict{Status: done.Unverified})
		}
		a.feed.Event(e)
	})
}

// slash runs a command: at once if it may run during a turn, else when the session is free.
func (a *app) slash(draft editor.Draft) {
	line := draft.Full()
	run := func(ctx context.Context, s *session) {
		a.report(slash.Run(ctx, &slash.Env{Session: s.Session, Options: s.opts, UI: commandUI{a}}, line))
		if strings.EqualFold(line, "/help") {
			a.post(func() { a.feed.Print(keyHelp) })
		}
	}
	if command, known := slash.Find(a.session.agent(), line); a.job == nil || a.job.status == "" || known && !command.WhileBusy {
		a.enqueue(&job{draft: draft, status: working, run: func(ctx context.Context) { run(ctx, a.opened) }})
		return
	}
	a.feed.User(a.masked(draft.Text))
	ctx, s := a.ctx, a.session
	a.aside.do(func() {
		run(ctx, s)
		a.post(a.refreshFooter)
	})
}

// report shows an error, if there is one. It is for other goroutines than the screen's.
func (a *app) report(err error) {
	switch {
	case errors.Is(err, context.Canceled):
		a.post(func() { a.feed.Warn("Interrupted.") })
	case err != nil:
		a.post(func() { a.feed.Error(err) })
	}
}
