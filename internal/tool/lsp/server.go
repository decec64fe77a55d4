package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"godspeed/internal/base/proc"
	"godspeed/internal/base/text"
	"godspeed/internal/base/toolchain"
	"godspeed/internal/tool"
)

const (
	capabilities = `{"workspace":{"configuration":true,"workspaceFolders":true},` +
		`"textDocument":{"diagnostic":{"dynamicRegistration":true},"publishDiagnostics":{}},"experimental":{"serverStatusNotification":true}}`
	// retryPause is the wait before a server that is busy is asked again.
	retryPause = 50 * time.Millisecond
	maxLog     = 64 << 10
)

// options returns a language's settings, under which its server builds, writes and downloads nothing.
func options(language string) json.RawMessage {
	switch language {
	case toolchain.Go:
		return []byte(`{"pullDiagnostics":true}`)
	case toolchain.Rust:
		return []byte(`{"checkOnSave":false,"cachePriming":{"enable":false},"cargo":{"buildScripts":{"enable":false}},"procMacro":{"enable":false}}`)
	case toolchain.JavaScript:
		return []byte(`{"disableAutomaticTypingAcquisition":true,"tsserver":{"useSyntaxServer":"never"}}`)
	}
	return []byte(`{}`)
}

// server is a running language server.
type server struct {
	name     string
	language *toolchain.Language
	root     string
	python   string // the project's interpreter, or ""

	process *proc.Piped
	conn    *jsonrpc2.Conn
	// ended is closed once the process has, and log holds the start of its error stream.
	ended chan struct{}
	log   []byte
	// loading says that it is reading the project, and would answer wrongly.
	loading atomic.Bool

	initialized bool
	documents
}

func newServer(p *proc.Piped, language *toolchain.Language, root, python string) *server {
	s := &server{name: language.Server[0], language: language, root: root, python: python, process: p, ended: make(chan struct{})}
	s.loading.Store(language.Name == toolchain.Rust || language.Name == toolchain.Python)
	if language.Name == toolchain.Python { // in case it words its log otherwise one day
		time.AfterFunc(20*time.Second, func() { s.loading.Store(false) })
	}
	stream := jsonrpc2.NewBufferedStream(struct {
		io.Reader
		io.WriteCloser
	}{p.Stdout, p.Stdin}, jsonrpc2.VSCodeObjectCodec{})
	s.conn = jsonrpc2.NewConn(context.Background(), stream, s, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	go func() {
		s.log, _ = io.ReadAll(io.LimitReader(p.Stderr, maxLog))
		_, _ = io.Copy(io.Discard, p.Stderr)
		_, _ = p.Wait()
		close(s.ended)
	}()
	return s
}

func (s *server) alive() bool {
	select {
	case <-s.conn.DisconnectNotify():
		return false
	default:
		return true
	}
}

// stop ends the server, which holds nothing that needs saving.
func (s *server) stop() {
	s.process.Kill()
	select {
	case <-s.ended:
	case <-time.After(time.Second): // a process that escaped the tree holds a pipe
	}
	s.process.ClosePipes()
	<-s.ended
}

// explain says why a request failed. A server that has gone is started anew by the next call.
func (s *server) explain(view tool.View, err error) error {
	if _, answered := errors.AsType[*jsonrpc2.Error](err); answered && s.initialized {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	s.stop()
	_ = s.conn.Close() // it may be closed already
	printed := text.Cut(view.Redact(text.Printable(string(s.log))), 1000)
	return fmt.Errorf("%s stopped: %w. To install or mend it: %s\n%s", s.name, err, toolchain.Install(s.name), strings.TrimSpace(printed))
}

// Handle implements jsonrpc2.Handler. Whatever a server asks for, such as an edit, is not done.
func (s *server) Handle(ctx context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) {
	var params struct {
		Quiescent bool
		Message   string
		Items     []struct{ Section string }
	}
	if req.Params != nil {
		_ = json.Unmarshal(*req.Params, &params) // other messages have other shapes
	}
	if req.Method == "experimental/serverStatus" {
		s.loading.Store(!params.Quiescent)
	}
	// Only its log tells when Pyright has listed the project. Until then it knows just the open files.
	if s.language.Name == toolchain.Python && strings.Contains(params.Message, " source file") {
		s.loading.Store(false)
	}
	if req.Notif {
		return
	}
	var settings []any
	for _, item := range params.Items {
		if settings = append(settings, options(s.language.Name)); item.Section == "python" && s.python != "" {
			settings[len(settings)-1] = map[string]string{"pythonPath": s.python}
		}
	}
	go conn.Reply(ctx, req.ID, settings) //nolint:errcheck // a broken connection fails the call that waits
}

func (s *server) initialize(ctx context.Context) error {
	if s.initialized {
		return nil
	}
	type folder struct {
		URI  string `json:"uri"`
		Name string `json:"name"`
	}
	err := s.conn.Call(ctx, "initialize", struct {
		ProcessID    *int            `json:"processId"` // none that it could see from the sandbox
		RootURI      string          `json:"rootUri"`
		Folders      []folder        `json:"workspaceFolders"`
		Capabilities json.RawMessage `json:"capabilities"`
		Options      json.RawMessage `json:"initializationOptions"`
	}{nil, uriOf(s.root), []folder{{uriOf(s.root), filepath.Base(s.root)}}, []byte(capabilities), options(s.language.Name)}, nil)
	if err != nil {
		_ = s.conn.Close() // it cannot be initialised twice
		return err
	}
	s.initialized = true
	return s.conn.Notify(ctx, "initialized", struct{}{})
}

// call sends a request once the server has read the project, and again while it says that things have changed.
func (s *server) call(ctx context.Context, method string, params, result any) error {
	const contentModified, serverCancelled = -32801, -32802
	for {
		if !s.loading.Load() || !s.alive() {
			err := s.conn.Call(ctx, method, params, result)
			if e, ok := errors.AsType[*jsonrpc2.Error](err); !ok || e.Code != contentModified && e.Code != serverCancelled {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryPause):
		}
	}
}
