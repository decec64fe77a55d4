// Package acp serves editors over version 1 of the Agent Client Protocol.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"godspeed/internal/agent"
	"godspeed/internal/base/text"
	"godspeed/internal/store/settings"
)

// Config is what the server is made from.
type Config struct {
	// Load returns the options of a session in a folder: a new one, or the stored one that id names.
	Load    func(dir, id string, addDirs []string) (agent.Options, error)
	Version string

	In       io.Reader
	Out, Log io.Writer
}

// server implements the agent's side of the protocol.
type server struct {
	Config
	conn      *sdk.AgentSideConnection
	connected chan struct{} // closed once conn is set

	mu       sync.Mutex          // held while a session is opened
	sessions map[string]*session // nil once the editor has left

	life    context.Context // ends when the server is to close
	opening sync.WaitGroup
}

// Serve answers an editor until it leaves or ctx ends, and then closes its sessions.
func Serve(ctx context.Context, cfg Config) error {
	ctx, stop := context.WithCancel(ctx)
	s := &server{Config: cfg, life: ctx, connected: make(chan struct{}), sessions: map[string]*session{}}
	s.conn = sdk.NewAgentSideConnection(s, cfg.Out, bounded(cfg.In, cfg.Out))
	s.conn.SetLogger(slog.New(slog.NewTextHandler(cfg.Log, &slog.HandlerOptions{Level: slog.LevelWarn, ReplaceAttr: withoutContent})))
	close(s.connected)
	select {
	case <-s.conn.Done():
	case <-ctx.Done():
	}
	s.mu.Lock()
	stop()
	s.mu.Unlock()
	s.opening.Wait()
	s.mu.Lock()
	open := s.sessions
	s.sessions = nil
	s.mu.Unlock()
	var err error
	for _, session := range open {
		session.cancel()
	}
	for _, session := range open {
		err = errors.Join(err, session.close())
	}
	return err
}

// withoutContent keeps a message that could not be read out of the log, as it may hold a secret.
func withoutContent(_ []string, a slog.Attr) slog.Attr {
	if a.Key == "raw" {
		return slog.Attr{}
	}
	return a
}

// The protocol's codes for errors.
const (
	codeInvalid  = -32602
	codeInternal = -32603
)

// failure returns an error whose message an editor shows.
func failure(code int, err error) error {
	if err == nil {
		return nil
	}
	return sdk.NewRequestError(code, err.Error(), nil)
}

func (s *server) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: 1,
		AgentInfo:       &sdk.Implementation{Name: "godspeed", Title: new("Godspeed"), Version: s.Version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{EmbeddedContext: true, Image: true},
			SessionCapabilities: sdk.SessionCapabilities{
				AdditionalDirectories: &sdk.SessionAdditionalDirectoriesCapabilities{},
				Close:                 &sdk.SessionCloseCapabilities{},
				List:                  &sdk.SessionListCapabilities{},
				Resume:                &sdk.SessionResumeCapabilities{},
			},
		},
	}, nil
}

func (s *server) NewSession(ctx context.Context, req sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	session, err := s.open(ctx, req.Cwd, "", req.AdditionalDirectories, req.McpServers)
	if err != nil {
		return sdk.NewSessionResponse{}, err
	}
	context.AfterFunc(ctx, session.greet) // ctx ends once the editor has been sent the session's id
	return sdk.NewSessionResponse{SessionId: session.id, Modes: session.modes()}, nil
}

func (s *server) LoadSession(ctx context.Context, req sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	session, err := s.open(ctx, req.Cwd, string(req.SessionId), req.AdditionalDirectories, req.McpServers)
	if err != nil {
		return sdk.LoadSessionResponse{}, err
	}
	session.replay()
	session.greet()
	return sdk.LoadSessionResponse{Modes: session.modes()}, nil
}

func (s *server) ResumeSession(ctx context.Context, req sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	session, err := s.open(ctx, req.Cwd, string(req.SessionId), req.AdditionalDirectories, req.McpServers)
	if err != nil {
		return sdk.ResumeSessionResponse{}, err
	}
	session.greet()
	return sdk.ResumeSessionResponse{Modes: session.modes()}, nil
}

// open opens a new session, or the stored one with that id, which it closes first if it is open.
func (s *server) open(ctx context.Context, dir, id string, addDirs []string, servers []sdk.McpServer) (*session, error) {
	<-s.connected
	if !filepath.IsAbs(dir) {
		return nil, failure(codeInvalid, fmt.Errorf("cwd must be an absolute path, not %q", dir))
	}
	opts, err := s.Load(dir, id, addDirs)
	if err != nil {
		return nil, failure(codeInvalid, err)
	}
	if opts.Resume != id {
		return nil, failure(codeInvalid, fmt.Errorf("there is no session %q", id))
	}
	for _, server := range servers {
		opts.Settings.AddMCPServer(mcpServer(server))
	}
	if err := s.forget(id); err != nil {
		return nil, err
	}
	return s.add(ctx, opts)
}

// add opens a session. The hooks of its start may be slow, so other sessions go on meanwhile.
func (s *server) add(ctx context.Context, opts agent.Options) (*session, error) {
	s.mu.Lock()
	if err := s.life.Err(); err != nil {
		s.mu.Unlock()
		return nil, err
	}
	s.opening.Add(1)
	s.mu.Unlock()
	defer s.opening.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	session, err := openSession(ctx, s.conn, opts)
	if err != nil {
		return nil, failure(codeInternal, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[session.ID()] = session
	return session, nil
}

// mcpServer translates one of the editor's servers, which are the user's own.
func mcpServer(from sdk.McpServer) settings.MCPServer {
	s := settings.MCPServer{Env: map[string]string{}, Headers: map[string]string{}}
	var headers []sdk.HttpHeader
	switch {
	case from.Stdio != nil:
		s.Name, s.Command, s.Args = from.Stdio.Name, from.Stdio.Command, from.Stdio.Args
		for _, v := range from.Stdio.Env {
			s.Env[v.Name] = v.Value
		}
	case from.Http != nil:
		s.Name, s.Transport, s.URL, headers = from.Http.Name, settings.HTTP, from.Http.Url, from.Http.Headers
	case from.Sse != nil:
		s.Name, s.Transport, s.URL, headers = from.Sse.Name, settings.SSE, from.Sse.Url, from.Sse.Headers
	}
	for _, h := range headers {
		s.Headers[h.Name] = h.Value
	}
	if err := s.Settle(); err != nil {
		s.Unusable = err.Error()
	}
	return s
}

// forget closes a session, if it is open.
func (s *server) forget(id string) error {
	s.mu.Lock()
	session := s.sessions[id]
	delete(s.sessions, id)
	s.mu.Unlock()
	if session == nil {
		return nil
	}
	return failure(codeInternal, session.close())
}

func (s *server) find(id sdk.SessionId) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session := s.sessions[string(id)]; session != nil {
		return session, nil
	}
	return nil, failure(codeInvalid, fmt.Errorf("no session %q is open; load it first", id))
}

func (s *server) CloseSession(_ context.Context, req sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	return sdk.CloseSessionResponse{}, s.forget(string(req.SessionId))
}

func (s *server) ListSessions(_ context.Context, req sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	dir, list := "", sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}
	if req.Cwd != nil {
		dir = *req.Cwd
	}
	opts, err := s.Load(dir, "", nil)
	if err != nil {
		return list, failure(codeInvalid, err)
	}
	stored, err := agent.Sessions(opts.Settings, dir == "")
	for _, info := range stored {
		list.Sessions = append(list.Sessions, sdk.SessionInfo{
			SessionId: sdk.SessionId(info.ID), Cwd: info.Dir, Title: new(text.Line(info.Task, 100)), UpdatedAt: new(info.Updated.Format(time.RFC3339)),
		})
	}
	return list, failure(codeInternal, err)
}

func (s *server) Prompt(ctx context.Context, req sdk.PromptRequest) (sdk.PromptResponse, error) {
	session, err := s.find(req.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	return session.prompt(ctx, req.Prompt)
}

// Cancel has nothing left to do: the library ends the context of the session's prompt.
func (s *server) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (s *server) SetSessionMode(_ context.Context, req sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	session, err := s.find(req.SessionId)
	if err != nil {
		return sdk.SetSessionModeResponse{}, err
	}
	return sdk.SetSessionModeResponse{}, session.setMode(req.ModeId)
}

// The methods below belong to capabilities that Initialize does not offer.

func (s *server) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodAuthenticate)
}

func (s *server) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (s *server) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (s *server) SetSessionConfigOption(context.Context, sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	return sdk.SetSessionConfigOptionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetConfigOption)
}
