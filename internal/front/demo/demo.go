// Package demo is a tour of Godspeed that needs no key: a scripted model
// drives the real loop in a temporary repository.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"godspeed/internal/agent"
	"godspeed/internal/agent/done"
	"godspeed/internal/front/tui/feed"
	"godspeed/internal/guard"
	"godspeed/internal/guard/audit"
	"godspeed/internal/guard/policy"
	"godspeed/internal/model/script"
	"godspeed/internal/store/settings"
)

const (
	beat = 1200 * time.Millisecond // between two things that happen
	rest = 4 * time.Second         // to read a step
)

// Stage is where the tour is shown.
type Stage struct {
	Out  io.Writer
	Feed *feed.Feed
	// Next yields when the viewer wants to go on. If it is nil, nobody is watching, and the tour never waits.
	Next <-chan struct{}
}

type tour struct {
	Stage
	ctx     context.Context
	dir     string
	model   *script.Server
	session *agent.Session

	mu      sync.Mutex // guards the Stage and hurried
	hurried bool       // the viewer wants the rest of this step at once
}

// Run gives the tour, and removes all that it made.
func Run(ctx context.Context, stage Stage) (err error) {
	root, err := os.MkdirTemp("", "godspeed-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	t := &tour{Stage: stage, ctx: ctx, model: script.Start()}
	defer t.model.Close()
	if err := t.open(ctx, root); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.session.Close(audit.SessionEnd{Reason: "demo"})) }()

	t.show(2*beat, func() {
		t.Feed.Block(t.Feed.Theme.Bold.Render("A tour of Godspeed"))
		t.Feed.Note("The model is scripted, and so are the prompts and answers. All else is real: the loop, " +
			"the rules, the check and the rewind work on a temporary repository, which is removed at the end.")
		if t.Next != nil {
			t.Feed.Note("The tour goes on by itself. Enter goes faster, and Ctrl+C leaves.")
		}
	})
	all := steps()
	for i, s := range all {
		if err := t.play(s, fmt.Sprintf("%d/%d  %s", i+1, len(all), s.title)); err != nil {
			return err
		}
	}
	t.show(0, func() { t.Feed.Markdown("That was the tour. Run `godspeed` in a project of your own to start.") })
	return nil
}

// open makes a home and a repository under root, and opens a session that sees nothing of the user's.
func (t *tour) open(ctx context.Context, root string) error {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return err
	}
	home := filepath.Join(root, "home")
	t.dir = filepath.Join(root, "shop")
	errs := []error{os.Mkdir(home, 0o700), os.Mkdir(t.dir, 0o700)}
	for name, content := range project() {
		errs = append(errs, os.WriteFile(filepath.Join(t.dir, name), []byte(content), 0o600))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	environ := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	for _, args := range []string{"init -q", "add .", "-c user.name=demo -c user.email=demo@example.invalid commit -qm start"} {
		git := exec.CommandContext(t.ctx, "git", strings.Fields(args)...)
		git.Dir, git.Env = t.dir, environ
		if out, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("the tour needs git: %w %s", err, out)
		}
	}
	cfg, err := settings.Load(settings.Source{Dir: t.dir, Home: home, Environ: append(environ, "OPENAI_BASE_URL="+t.model.URL+"/v1")})
	if err != nil {
		return err
	}
	cfg.Model, cfg.PermissionMode = "openai/scripted", string(policy.Normal)
	t.session, err = agent.Open(ctx, agent.Options{
		Settings: cfg, Home: home, Start: audit.SessionStart{Mode: "demo"}, Events: t.event, Ask: t.answer,
		Verify: done.Options{Command: "sh test.sh", Attended: true},
	})
	if err != nil {
		return err
	}
	if err := t.session.SetModel(t.ctx, cfg.Model); err != nil {
		return errors.Join(err, t.session.Close(audit.SessionEnd{}))
	}
	return nil
}

func (t *tour) play(s step, title string) error {
	t.show(2*beat, func() {
		t.hurried = false
		t.Feed.Block(slices.Concat([]string{""}, t.Feed.Prose(t.Feed.Theme.Accent.Bold(true), title), t.Feed.Prose(t.Feed.Theme.Dim, s.lead))...)
	})
	if s.prompt != "" {
		t.model.Append(s.replies...)
		t.show(beat, func() { t.Feed.User(s.prompt) })
		out := t.session.Prompt(t.ctx, agent.Input{Text: s.prompt})
		if out.Err != nil {
			return out.Err
		}
		t.show(0, func() { t.Feed.Outcome(out) })
	}
	if s.then != nil {
		if err := s.then(t); err != nil {
			return err
		}
	}
	t.show(rest, func() { t.hurried = false })
	return t.ctx.Err()
}

// show lets add add to the feed, prints the result, and leaves time to read it.
func (t *tour) show(pause time.Duration, add func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	add()
	for _, line := range t.Feed.Take(t.Feed.Waiting()) {
		fmt.Fprintln(t.Out, line)
	}
	if t.Next == nil || t.hurried || pause == 0 {
		return
	}
	select {
	case <-t.Next:
		t.hurried = true
	case <-time.After(pause):
	case <-t.ctx.Done():
	}
}

func (t *tour) event(e agent.Event) {
	var pause time.Duration
	if e.Type == agent.EventToolEnd || e.Type == agent.EventRefused || e.Type == agent.EventReply && e.Text != "" {
		pause = beat
	}
	t.show(pause, func() { t.Feed.Event(e) })
}

// answer shows a question as the interface would, and says yes.
func (t *tour) answer(_ context.Context, q guard.Question) guard.Answer {
	t.show(3*beat, func() {
		t.Feed.Block(t.Feed.Question(q, t.session.Guard().Paths)...)
		t.Feed.Reviewed(q.Diffs)
	})
	t.agree(feed.Title(q))
	return guard.Answer{Yes: true, By: "demo"}
}

func (t *tour) agree(question string) {
	theme := t.Feed.Theme
	t.show(beat, func() {
		t.Feed.Block(theme.Bold.Render(question) + " " + theme.Accent.Render("y") + theme.Dim.Render("  (scripted)"))
	})
}

// rewind takes back the last turn, and shows what that did to the files on disk.
func (t *tour) rewind() error {
	t.show(beat, func() { t.Feed.User("/rewind") })
	plan, err := t.session.PlanRewind(t.ctx, len(t.session.State().Turns)-1)
	if err != nil {
		return err
	}
	t.show(2*beat, func() { t.Feed.Print(plan.Preview) })
	t.agree("Go ahead?")
	path := filepath.Join(t.dir, "total.sh")
	before, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := t.session.Rewind(t.ctx, plan); err != nil {
		return err
	}
	after, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	t.show(0, func() { t.Feed.Diffs([]guard.Diff{t.session.Guard().Diff(path, before, after)}) })
	return nil
}
