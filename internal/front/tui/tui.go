// Package tui is the terminal interface: a client of an agent.Session that
// prints the conversation into the terminal's own scrollback, and repaints
// only a small live area below it.
package tui

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"godspeed/internal/agent"
	"godspeed/internal/guard/audit"
)

// Config is what the interface starts from.
type Config struct {
	Options agent.Options
	// Load reads the options afresh: those of a stored session, if id names one.
	Load    func(id string) (agent.Options, error)
	Version string
	Verbose bool
}

// Run holds a conversation on the terminal until the user leaves or ctx ends.
// It returns the id of the session, if there is something in it to resume.
func Run(ctx context.Context, cfg Config) (resume string, err error) {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil {
		return "", err
	}
	a := newApp(cfg, &screen{File: os.Stdout}, cmp.Or(width, 80), cmp.Or(height, 24))
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	return a.run(ctx, keyboard{os.Stdin, hangUp})
}

// keyboard is the terminal's input. A terminal can close without a signal, and
// Bubble Tea would then wait for keys for good, with the session locked.
type keyboard struct {
	*os.File
	hangUp func()
}

func (k keyboard) Read(p []byte) (int, error) {
	n, err := k.File.Read(p)
	if errors.Is(err, io.EOF) {
		k.hangUp()
	}
	return n, err
}

func (a *app) run(ctx context.Context, keys io.Reader) (resume string, err error) {
	a.greet()
	program := tea.NewProgram(a,
		tea.WithInput(keys), tea.WithOutput(a.out), tea.WithWindowSize(a.width, a.height),
		tea.WithFilter(a.filter), tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler(),
		tea.WithColorProfile(a.profile), // left to itself, Bubble Tea would run tmux before the first frame
	)
	a.work.crashed, a.aside.crashed, a.lookup.crashed = program.Kill, program.Kill, program.Kill
	go a.deliver(program)
	defer context.AfterFunc(ctx, func() { a.post(a.quit) })()

	_, err = program.Run()
	a.out.hold(false)
	a.out.flush()
	close(a.closed)
	a.end()
	a.work.wait()
	a.aside.wait()
	if a.opened == nil {
		return "", errors.Join(a.fatal, err)
	}
	if a.opened.opts.Settings.LogConversations && len(a.opened.State().History) > 0 {
		resume = a.opened.ID()
	}
	return resume, errors.Join(err, a.opened.close("quit"))
}

// session is an open session, and the options that it was opened with.
type session struct {
	*agent.Session
	opts agent.Options
}

// agent returns nil while no session is open.
func (s *session) agent() *agent.Session {
	if s == nil {
		return nil
	}
	return s.Session
}

// redact removes secrets from what the user typed, those that have just been put in a file too.
func (s *session) redact(typed string) string {
	s.Guard().Learn()
	return s.Guard().Secrets.Redact(typed)
}

func (s *session) close(reason string) error {
	_, cost := s.Budget().Spent()
	return s.Close(audit.SessionEnd{Reason: reason, CostUSD: cost})
}

// Profile returns the colours that the environment says the terminal has.
func Profile() colorprofile.Profile {
	profile := colorprofile.Env(os.Environ())
	if os.Getenv("NO_COLOR") != "" {
		return min(profile, colorprofile.ASCII)
	}
	return profile
}
