package slash

import (
	"context"
	"fmt"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/tool/mcp"
)

func servers(ctx context.Context, env *Env, args string) error {
	hub := env.Session.Servers()
	if verb, name := cutWord(args); verb == "restart" && name != "" {
		if err := hub.Restart(name); err != nil {
			return err
		}
		hub.Await(ctx, Prefixes(hub.Status(), name)...)
		args = ""
	}
	if args == "" {
		return env.say("%s", ServerTable(hub.Status()))
	}
	for _, s := range hub.Status() {
		if s.Name == args {
			rows := []string{}
			for _, t := range s.Tools {
				rows = append(rows, t.Spec().Name+"\t"+text.Line(env.redact(t.Spec().Summary()), 100))
			}
			return env.say("%s", strings.TrimSpace(fmt.Sprintf("%s: %s\n%s", s.Name, s, strings.Join(columns(rows), "\n"))))
		}
	}
	return fmt.Errorf("there is no MCP server %q; /mcp lists them", text.Line(args, 60))
}

// Prefixes returns the prefix of the named server, or of every server if name is empty.
func Prefixes(servers []mcp.Status, name string) (prefixes []string) {
	for _, s := range servers {
		if name == "" || s.Name == name {
			prefixes = append(prefixes, s.Prefix)
		}
	}
	return prefixes
}

// ServerTable lists MCP servers, with what describing all their tools would take.
func ServerTable(servers []mcp.Status) string {
	if len(servers) == 0 {
		return "There is no MCP server. `godspeed mcp add` adds one."
	}
	rows := []string{"SERVER\tFROM\tTRANSPORT\tTOOLS\tTOKENS\tSTATE"}
	for _, s := range servers {
		from, state := "you", s.String()
		if s.Project {
			from = "project"
		}
		if s.State == mcp.Ready {
			state = string(s.State)
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%d\t%d\t%s", text.Line(s.Name, 60), from, s.Transport, len(s.Tools), s.Tokens(), state))
	}
	return strings.Join(columns(rows), "\n")
}
