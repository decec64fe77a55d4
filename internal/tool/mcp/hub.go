// Package mcp gives a session the tools of Model Context Protocol servers.
// Servers start in the background, and nothing but a call to one waits for it.
package mcp

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"godspeed/internal/base/proc"
	"godspeed/internal/store/settings"
	"godspeed/internal/tool"
)

const (
	// startTimeout bounds a server's start, with the listing of its tools.
	startTimeout = 2 * time.Minute
	// Patience is how long a call waits for a server that is starting.
	Patience = 30 * time.Second
	// grace is how long a server gets to end by itself.
	grace = 200 * time.Millisecond
	// maxMessage is the most bytes that one message of a server may have.
	maxMessage = 16 << 20
)

// Host is the servers' way to processes, the network and the user.
type Host struct {
	// Serve starts the program of a server, and Reach returns the way to its address.
	Serve func(context.Context, settings.MCPServer) (*proc.Piped, error)
	Reach func(s settings.MCPServer, address string) (*http.Transport, error)
	// Learn has the secrets among NAME=value pairs redacted from then on.
	Learn  func(pairs []string)
	Redact func(string) string
	Notice func(string)
	// Logins is the private folder that keeps OAuth tokens.
	Logins string
	// Version is this program's.
	Version string
}

// Hub is the servers of one session. It is safe for concurrent use.
type Hub struct {
	host    Host
	servers []*server
	ctx     context.Context // ends every connection
	cancel  context.CancelFunc
}

// New returns a hub whose servers have not started.
func New(configs []settings.MCPServer, host Host) *Hub {
	h := &Hub{host: host}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	for i, prefix := range prefixes(configs) {
		s := &server{hub: h, MCPServer: configs[i], prefix: prefix, state: Off, problem: configs[i].Unusable}
		if s.Unusable == "" {
			host.Learn(secretsOf(s.MCPServer))
		}
		h.servers = append(h.servers, s)
	}
	return h
}

// Start starts every server that may be used, and returns at once.
func (h *Hub) Start() {
	for _, s := range h.servers {
		if s.Unusable == "" {
			s.start()
		}
	}
}

// Restart ends a server and starts it again.
func (h *Hub) Restart(name string) error {
	s, err := h.usable(name)
	if err == nil {
		s.stop()
		s.start()
	}
	return err
}

func (h *Hub) usable(name string) (*server, error) {
	for _, s := range h.servers {
		switch {
		case s.Name == name && s.Unusable != "":
			return nil, fmt.Errorf("the MCP server %s is off: %s", name, s.Unusable)
		case s.Name == name:
			return s, nil
		}
	}
	return nil, fmt.Errorf("there is no MCP server %q; `godspeed mcp list` names them", name)
}

// Await waits, for Patience at most, until no server is starting that could have
// one of the named tools. A server's prefix counts as one of its tools.
func (h *Hub) Await(ctx context.Context, names ...string) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	for _, s := range h.servers {
		for _, name := range names {
			if (tool.Group{Name: s.prefix}).Covers(name) {
				s.await(ctx)
			}
		}
	}
}

// Status describes each server.
func (h *Hub) Status() []Status {
	var all []Status
	for _, s := range h.servers {
		all = append(all, s.status())
	}
	return all
}

// Groups returns the tools as they are now, for tool.Set.Extend.
func (h *Hub) Groups() []tool.Group {
	var groups []tool.Group
	for _, s := range h.Status() {
		if s.State != Off {
			groups = append(groups, tool.Group{Name: s.Prefix, State: "an MCP server, " + s.String(), Notes: s.instructions, Tools: s.Tools})
		}
	}
	return groups
}

// Close ends every server. One that does not leave at once is killed.
func (h *Hub) Close() {
	var all sync.WaitGroup
	for _, s := range h.servers {
		all.Go(s.stop)
	}
	all.Wait()
	h.cancel()
}
