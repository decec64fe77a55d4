package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"godspeed/internal/base/text"
	"godspeed/internal/store/settings"
	"godspeed/internal/tool"
)

const (
	maxTools        = 2000
	maxInstructions = 2000
)

// State says whether a server can be used.
type State string

// The states.
const (
	Off      State = "off" // it may not be started
	Starting State = "starting"
	Ready    State = "ready"
	Failed   State = "failed"
)

// Status describes a server. It holds no secret.
type Status struct {
	Name, Transport string
	// Prefix starts the name of each of its tools.
	Prefix  string
	Project bool
	State   State
	Problem string
	// Tools stay when a server dies, since a call to one starts it again.
	Tools []tool.Tool

	instructions string
}

// String words the state.
func (s Status) String() string {
	switch {
	case s.State == Ready:
		return "ready with " + text.Count(len(s.Tools), "tool")
	case s.Problem != "":
		return string(s.State) + ": " + s.Problem
	}
	return string(s.State)
}

// Tokens estimates what describing every tool to the model would take.
func (s Status) Tokens() int {
	size := 0
	for _, t := range s.Tools {
		spec := t.Spec()
		size += len(spec.Name) + len(spec.Description) + len(spec.Schema)
	}
	return (size + 3) / 4
}

// server is one configured server, through all its runs.
type server struct {
	settings.MCPServer
	hub    *Hub
	prefix string

	listing sync.Mutex // held while tools are listed, so that the latest list wins

	mu           sync.Mutex // guards the fields below
	run          *run       // nil unless it is starting or ready
	state        State
	problem      string
	tools        []tool.Tool
	instructions string
}

// run is one life of a server.
type run struct {
	cancel  context.CancelCauseFunc
	settled chan struct{} // closed once it is ready or has failed
	ended   chan struct{} // closed once its process is gone
	session *sdk.ClientSession
}

func (s *server) status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Status{s.Name, s.Transport, s.prefix, s.Project, s.state, s.problem, s.tools, s.instructions}
}

// start starts the server, unless it runs.
func (s *server) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run != nil {
		return
	}
	ctx, cancel := context.WithCancelCause(s.hub.ctx)
	r := &run{cancel: cancel, settled: make(chan struct{}), ended: make(chan struct{})}
	s.run, s.state, s.problem = r, Starting, ""
	go s.live(ctx, r)
}

// live connects, lists the tools, and waits for the server's end.
func (s *server) live(ctx context.Context, r *run) {
	defer close(r.ended)
	defer r.cancel(nil)
	settle := sync.OnceFunc(func() { close(r.settled) })
	defer settle()

	deadline := time.AfterFunc(startTimeout, func() { r.cancel(fmt.Errorf("it did not answer within %v", startTimeout)) })
	session, way, err := s.connect(ctx)
	if err == nil {
		err = s.list(ctx, session)
	}
	if session != nil {
		defer func() { go session.Close() }() // which a server can hold up
	}
	if deadline.Stop(); err == nil {
		s.mu.Lock()
		if r.session = session; s.run == r {
			s.state = Ready
		}
		s.mu.Unlock()
		settle()
		_, err = unless(ctx, func() (struct{}, error) { return struct{}{}, session.Wait() })
	}
	s.fail(r, cmp.Or(context.Cause(ctx), way.end(ctx), err, errors.New("it closed the connection")))
}

// fail notes why a run ended, unless it was stopped.
func (s *server) fail(r *run, err error) {
	problem := s.explain(err)
	s.mu.Lock()
	current := s.run == r
	if current {
		s.run, s.state, s.problem = nil, Failed, problem
	}
	s.mu.Unlock()
	if current {
		s.hub.host.Notice(fmt.Sprintf("The MCP server %s failed: %s", s.Name, problem))
	}
}

// explain words an error in one line that holds no secret.
func (s *server) explain(err error) string {
	if login, ok := errors.AsType[*loginError](err); ok {
		err = login
	}
	return strings.TrimSuffix(text.Line(s.hub.host.Redact(s.hideURL(err.Error())), 400), ".")
}

// list reads the server's tools.
func (s *server) list(ctx context.Context, session *sdk.ClientSession) error {
	s.listing.Lock()
	defer s.listing.Unlock()
	var listed []*sdk.Tool
	hello := session.InitializeResult()
	if hello.Capabilities != nil && hello.Capabilities.Tools != nil {
		for t, err := range session.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			if listed = append(listed, t); len(listed) > maxTools {
				return fmt.Errorf("it has more than %d tools", maxTools)
			}
		}
	}
	tools := s.wrap(listed)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools, s.instructions = tools, text.Cut(s.hub.host.Redact(hello.Instructions), maxInstructions)
	return nil
}

// relist follows a change to the tools. If that fails, the old ones stay.
func (s *server) relist(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if session := s.await(ctx); session != nil {
		_ = s.list(ctx, session)
	}
}

// await waits for the server to start, and returns its session, or nil if it has none.
func (s *server) await(ctx context.Context) *sdk.ClientSession {
	s.mu.Lock()
	r := s.run
	s.mu.Unlock()
	if r == nil {
		return nil
	}
	select {
	case <-r.settled:
		return r.session
	case <-ctx.Done():
		return nil
	}
}

// causeOfDeath gives a program that broke off a moment to exit, and returns why it did, or nil.
func (s *server) causeOfDeath(ctx context.Context) error {
	s.mu.Lock()
	r := s.run
	s.mu.Unlock()
	if r != nil {
		select {
		case <-r.ended:
		case <-ctx.Done():
		case <-time.After(2 * exitWait):
		}
	}
	if status := s.status(); status.State == Failed {
		return errors.New(status.Problem)
	}
	return nil
}

// stop ends the server, with a moment to do so by itself if it is ready.
func (s *server) stop() {
	s.mu.Lock()
	r, ready := s.run, s.state == Ready
	s.run = nil
	s.mu.Unlock()
	if r == nil {
		return
	}
	if ready {
		go r.session.Close()
		select {
		case <-r.ended:
		case <-time.After(grace):
		}
	}
	r.cancel(nil)
	<-r.ended
}

// unless returns what do returns, unless ctx ends first. It is for calls of the
// library that a server can hold up by not reading or not answering.
func unless[T any](ctx context.Context, do func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := do()
		done <- outcome{value, err}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}
