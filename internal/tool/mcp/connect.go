package mcp

import (
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"godspeed/internal/store/settings"
)

// handshakeOver returns the revision of the protocol to try first, or "" for
// the latest. Older servers exit or fall silent if any request comes before
// "initialize", and only over HTTP is a probe for the newer way sure of an answer.
func handshakeOver(transport string) string {
	if transport == settings.HTTP {
		return ""
	}
	return "2025-11-25"
}

// way is what carries a connection.
type way interface {
	// end releases it, and returns what it knows of why the connection failed, if anything.
	end(ctx context.Context) error
}

// noWay is the way to a server that could not be started.
type noWay struct{}

func (noWay) end(context.Context) error { return nil }

// connect opens a session. The caller ends the way, also after an error.
func (s *server) connect(ctx context.Context) (*sdk.ClientSession, way, error) {
	version := handshakeOver(s.Transport)
	session, w, err := s.speak(ctx, version)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && version != "" &&
		(refusal.Code == jsonrpc.CodeMethodNotFound || refusal.Code == sdk.CodeUnsupportedProtocolVersion) {
		_ = w.end(ctx)
		return s.speak(ctx, "")
	}
	return session, w, err
}

// speak connects in one revision of the protocol: the latest that both know, if version is empty.
func (s *server) speak(ctx context.Context, version string) (*sdk.ClientSession, way, error) {
	open := s.dial
	if s.Transport == settings.Stdio {
		open = s.spawn
	}
	transport, w, err := open(ctx)
	if err != nil {
		return nil, noWay{}, err
	}
	session, err := s.greet(ctx, transport, version)
	return session, w, err
}

func (s *server) greet(ctx context.Context, transport sdk.Transport, version string) (*sdk.ClientSession, error) {
	client := sdk.NewClient(&sdk.Implementation{Name: "godspeed", Version: s.hub.host.Version}, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { go s.relist(ctx) },
	})
	return unless(ctx, func() (*sdk.ClientSession, error) {
		return client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	})
}
