package mcp

import (
	"regexp"
	"strings"
	"testing"

	"godspeed/internal/store/settings"
)

func TestNamesAreValidAndDistinct(t *testing.T) {
	long := strings.Repeat("x", 70)
	var configs []settings.MCPServer
	for _, name := range []string{"a", "a_b", "a b", "A-B", "é", "è", long, long + "y"} {
		configs = append(configs, settings.MCPServer{Name: name})
	}
	tools := []string{"c", "b_c", "get.it", "get_it", "GET-IT", "_c", long, long + "y"}
	valid, owners := regexp.MustCompile(`^mcp_[\w-]{1,60}$`), map[string]string{}
	hub := New(configs, Host{Learn: func([]string) {}})
	for _, s := range hub.servers {
		for i, name := range s.names(tools) {
			if other, taken := owners[ruleKey(name)]; taken || !valid.MatchString(name) || !strings.HasPrefix(name, s.prefix) {
				t.Errorf("%s of %s is named %s, like %q", tools[i], s.Name, name, other)
			}
			owners[ruleKey(name)] = s.Name + " " + tools[i]
		}
	}
	if got := hub.servers[1].names([]string{"get-it"})[0]; got != "mcp_a_b_get-it" {
		t.Errorf("a plain name became %s", got)
	}
}
