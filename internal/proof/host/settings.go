package host

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"godspeed/internal/base/text"
)

// settings is a host's JSON file with hooks in it.
type settings struct {
	path    string
	content string // as read
	top     object
	hooks   object
	groups  map[string][]object // by event, for ours
	changed bool
}

// readSettings reads and validates a file, which may be missing.
func readSettings(path string) (*settings, error) {
	content, _, err := readOptional(path)
	if err != nil {
		return nil, err
	}
	s := &settings{path: path, content: content, groups: map[string][]object{}}
	if err := s.parse(); err != nil {
		return nil, fmt.Errorf("%s: %w; mend the file and try again", path, err)
	}
	return s, nil
}

func (s *settings) parse() error {
	if err := json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(text.Decode([]byte(s.content))), "{}")), &s.top); err != nil {
		return err
	}
	if err := s.top.get("hooks", &s.hooks); err != nil {
		return fmt.Errorf("hooks: %w", err)
	}
	for _, e := range events() {
		var groups []object
		if s.hooks.get(e.name, &groups) != nil {
			return fmt.Errorf("hooks.%s must be a list of objects", e.name)
		}
		for _, g := range groups {
			if g.get("hooks", new([]object)) != nil {
				return fmt.Errorf("each \"hooks\" in hooks.%s must be a list of objects", e.name)
			}
		}
		s.groups[e.name] = groups
	}
	return nil
}

func handlers(group object) (all []object) {
	_ = group.get("hooks", &all) // parse has checked it
	return all
}

func commandOf(handler object) (command string) {
	_ = handler.get("command", &command) // any other value is no command of ours
	return command
}

// commands returns what is registered for an event.
func (s *settings) commands(e event) (all []string) {
	for _, g := range s.groups[e.name] {
		for _, h := range handlers(g) {
			all = append(all, commandOf(h))
		}
	}
	return all
}

// hasPlugin reports whether the file switches on the Claude Code plugin.
func (s *settings) hasPlugin() bool {
	var plugins object
	_ = s.top.get("enabledPlugins", &plugins) // any other value enables nothing
	return slices.ContainsFunc(plugins, func(m member) bool {
		return strings.HasPrefix(m.key, "godpowers@") && string(m.value) == "true"
	})
}

// replace removes an event's handlers whose command is stale, and adds a
// group unless it is nil. That takes the place of one that was emptied, since
// Codex ties its trust in a hook to the hook's position.
func (s *settings) replace(e event, stale func(command string) bool, add *group) {
	var groups []json.RawMessage
	for _, g := range s.groups[e.name] {
		all := handlers(g)
		kept := slices.DeleteFunc(slices.Clone(all), func(h object) bool { return stale(commandOf(h)) })
		switch {
		case len(kept) == len(all):
			groups = append(groups, encode(g))
		case len(kept) > 0:
			groups = append(groups, encode(setList(g, "hooks", kept)))
		case add != nil:
			groups, add = append(groups, encode(add)), nil
		}
	}
	if add != nil {
		groups = append(groups, encode(add))
	}
	if !slices.EqualFunc(groups, s.groups[e.name], func(a json.RawMessage, b object) bool { return bytes.Equal(a, encode(b)) }) {
		s.hooks, s.changed = setList(s.hooks, e.name, groups), true
	}
}

// String returns the file with its hooks replaced, in its own indentation and line endings.
func (s *settings) String() string {
	_, second, _ := strings.Cut(s.content, "\n")
	indent := cmp.Or(second[:len(second)-len(strings.TrimLeft(second, " \t"))], "  ")
	var b bytes.Buffer
	_ = json.Indent(&b, encode(setList(s.top, "hooks", s.hooks)), "", indent) // encode wrote valid JSON
	if strings.Contains(s.content, "\r\n") {
		return strings.ReplaceAll(b.String(), "\n", "\r\n") + "\r\n"
	}
	return b.String() + "\n"
}
