package agent

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/base/proc"
	"godspeed/internal/guard"
	"godspeed/internal/guard/policy"
	"godspeed/internal/model"
	"godspeed/internal/store/settings"
	"godspeed/internal/store/transcript"
	"godspeed/internal/tool"
	"godspeed/internal/tool/mcp"
)

const (
	serverKind = "mcp"
	// maxAnnounced is how many bytes of a server's tool names the model gets unasked.
	maxAnnounced = 600
	serversNote  = "more_tools lists a server's tools by its name, and describes and calls each tool by its own."
)

// NewServers returns the MCP servers of the settings, not yet started, under a guard that has started.
func NewServers(opts Options, g *guard.Guard, notice func(string)) *mcp.Hub {
	return mcp.New(opts.Settings.MCPServers, mcp.Host{
		Serve: func(ctx context.Context, s settings.MCPServer) (*proc.Piped, error) {
			if s.Project && (g.Policy.Mode() == policy.Yolo || !g.Confined()) {
				notice(fmt.Sprintf("No sandbox keeps the project's MCP server %s within the workspace and away from its secrets.", s.Name))
			}
			service := guard.Service{Kind: serverKind, Name: s.Name, Argv: append([]string{s.Command}, s.Args...), Own: !s.Project, Lasting: true}
			for _, name := range slices.Sorted(maps.Keys(s.Env)) {
				service.Env = append(service.Env, name+"="+s.Env[name])
			}
			return g.Serve(ctx, service)
		},
		Reach: func(s settings.MCPServer, address string) (*http.Transport, error) {
			return g.Reach(serverKind, s.Name, address)
		},
		Learn: g.Secrets.LearnEnv, Redact: g.Secrets.Redact, Notice: notice,
		Logins: filepath.Join(opts.Settings.GlobalDir, "mcp"), Version: opts.Version,
	})
}

// startServers starts the MCP servers in the background.
func (s *Session) startServers() {
	s.servers = NewServers(s.opts, s.guard, s.notice)
	if s.opts.Start.Mode == RewindOnly {
		return
	}
	for _, server := range s.opts.Settings.MCPServers {
		if server.Unusable != "" && (!server.Project || s.opts.Settings.Trusted()) {
			s.notice(fmt.Sprintf("The MCP server %s is off: %s.", server.Name, server.Unusable))
		}
	}
	s.servers.Start()
}

// Servers returns the session's MCP servers. They may be used at any time.
func (s *Session) Servers() *mcp.Hub { return s.root().servers }

// serverTools returns the tools that the servers have now. A session that was never opened has none.
func (s *Session) serverTools() []tool.Group {
	if s.Servers() == nil {
		return nil
	}
	return s.Servers().Groups()
}

// awaitServer waits for the server that a call is for, if that is still starting.
func (s *Session) awaitServer(ctx context.Context, call model.Call) {
	if len(s.opts.Settings.MCPServers) > 0 {
		s.Servers().Await(ctx, tool.Wanted(call.Name, call.Args))
	}
}

// announceServers tells the model, in one message, of the servers whose state it does not know.
func (s *Session) announceServers() error {
	var news []string
	for _, server := range s.Servers().Status() {
		if server.State == mcp.Off || s.readOnly {
			continue
		}
		opening := "MCP server " + server.Prefix + ": "
		line, told := s.guard.Secrets.Redact(opening+announcement(server)), s.lastTold(opening)
		if line != told && (told == "" || server.State != mcp.Starting) {
			news = append(news, line)
		}
	}
	if news == nil {
		return nil
	}
	return s.say(transcript.Program, strings.Join(append(news, serversNote), "\n"))
}

func announcement(server mcp.Status) string {
	switch {
	case server.State == mcp.Starting:
		return "starting; a call that names it waits for it."
	case server.State != mcp.Ready || len(server.Tools) == 0:
		return server.String() + "."
	}
	names, size := []string{}, 0
	for _, t := range server.Tools {
		if size += len(t.Spec().Name) + len(", "); size > maxAnnounced {
			names = append(names, "and more")
			break
		}
		names = append(names, t.Spec().Name)
	}
	return fmt.Sprintf("%s: %s.", server, strings.Join(names, ", "))
}

// lastTold returns the last line that the program told the model that starts with opening, or "".
func (s *Session) lastTold(opening string) string {
	for _, e := range slices.Backward(s.log.History) {
		if e.Source != transcript.Program || !strings.HasSuffix(e.Text, serversNote) {
			continue
		}
		for line := range strings.SplitSeq(e.Text, "\n") {
			if strings.HasPrefix(line, opening) {
				return line
			}
		}
	}
	return ""
}
