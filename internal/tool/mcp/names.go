package mcp

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"godspeed/internal/store/settings"
)

const (
	// maxName is the length of the longest tool name that every provider takes.
	maxName = 64
	// maxPrefix leaves room in it for the tool's own name.
	maxPrefix = 40
)

// plain replaces the characters that a tool's name may not have.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// ruleKey is the same for names that a permission rule cannot tell apart.
func ruleKey(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '-' }), "_")
}

// marked returns name, cut to fit limit, ending in a hash of what it stands for.
func marked(name string, limit int, identity ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(identity, "\x00")))
	return fmt.Sprintf("%.*s_%x", limit-9, name, sum[:4])
}

// prefixes returns what starts the names of each server's tools.
func prefixes(configs []settings.MCPServer) []string {
	var all []string
	taken := map[string]bool{}
	for _, s := range configs {
		prefix := "mcp_" + plain(s.Name)
		if len(prefix) > maxPrefix || taken[ruleKey(prefix)] {
			prefix = marked(prefix, maxPrefix, s.Name)
		}
		all, taken[ruleKey(prefix)] = append(all, prefix), true
	}
	return all
}

// names returns what the model calls each of the server's tools. They depend on
// the settings and on these tools, and not on which server starts first.
func (s *server) names(tools []string) []string {
	uses := map[string]int{}
	for _, t := range tools {
		uses[ruleKey(plain(t))]++
	}
	var names []string
	for _, t := range tools {
		name := s.prefix + "_" + plain(t)
		// Tool b_c of server a would be named like tool c of server a_b.
		shadows := slices.ContainsFunc(s.hub.servers, func(other *server) bool {
			theirs := ruleKey(other.prefix)
			return len(theirs) > len(ruleKey(s.prefix)) && strings.HasPrefix(ruleKey(name)+"_", theirs+"_")
		})
		if len(name) > maxName || uses[ruleKey(plain(t))] > 1 || shadows {
			name = marked(name, maxName, s.Name, t)
		}
		names = append(names, name)
	}
	return names
}
