package settings

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// SaveMCPServer adds a server to a settings file, and keeps the rest of the file as it is.
func SaveMCPServer(file string, s MCPServer) error {
	if err := s.Settle(); err != nil {
		return err
	}
	return edit(file, func(content string) (string, error) {
		before, err := serversIn(file, content)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(before, func(other MCPServer) bool { return other.Name == s.Name }) {
			return "", fmt.Errorf("%s has a server of that name; remove it first", file)
		}
		changed, _ := splicer{content, s.yaml(), true}.apply([]string{mcpKey})
		return changed, onlyServersDiffer(file, content, changed, append(before, s))
	})
}

// RemoveMCPServer takes a server out of a settings file, and keeps the file's comments.
func RemoveMCPServer(file, name string) error {
	return edit(file, func(content string) (string, error) {
		before, err := serversIn(file, content)
		if err != nil {
			return "", err
		}
		list, i := findServer(content, name)
		if list == nil {
			return "", fmt.Errorf("%s has no MCP server named %q", file, name)
		}
		changed := splicer{content: content}.without(list, i)
		return changed, onlyServersDiffer(file, content, changed, slices.DeleteFunc(before, func(s MCPServer) bool { return s.Name == name }))
	})
}

func serversIn(path, content string) ([]MCPServer, error) {
	l := level{path: path, content: content}
	err := l.decodeYAML()
	return l.servers, err
}

// onlyServersDiffer checks that after has the servers wanted, and otherwise means what before does.
func onlyServersDiffer(path, before, after string, want []MCPServer) error {
	old, _ := meaning(path, before)
	now, err := meaning(path, after)
	got, _ := serversIn(path, after)
	if err != nil || !reflect.DeepEqual(old, now) || !slices.EqualFunc(got, want, func(a, b MCPServer) bool { return a.yaml() == b.yaml() }) {
		return fmt.Errorf("%s: cannot change %s without disturbing the rest of the file; edit it by hand", path, mcpKey)
	}
	return nil
}

// yaml returns the server as a mapping on one line.
func (s MCPServer) yaml() string {
	var fields []string
	add := func(key, value string) {
		if !slices.Contains([]string{`""`, "[]", "{}", "0"}, value) {
			fields = append(fields, key+": "+value)
		}
	}
	table := func(values map[string]string) string {
		var pairs []string
		for _, name := range slices.Sorted(maps.Keys(values)) {
			pairs = append(pairs, quote(name)+": "+quote(values[name]))
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	}
	var args []string
	for _, arg := range s.Args {
		args = append(args, quote(arg))
	}
	add("name", strconv.Quote(s.Name))
	add("transport", s.Transport)
	add("command", quote(s.Command))
	add("args", "["+strings.Join(args, ", ")+"]")
	add("env", table(s.Env))
	add("url", quote(s.URL))
	add("headers", table(s.Headers))
	add("client_id", quote(s.OAuth.ClientID))
	add("client_secret", quote(s.OAuth.ClientSecret))
	add("callback_port", strconv.Itoa(s.OAuth.CallbackPort))
	add("timeout", strconv.Itoa(s.Timeout))
	return "{" + strings.Join(fields, ", ") + "}"
}

// findServer returns the list that holds a server, even a faulty one, and its place there.
func findServer(content, name string) (list *ast.SequenceNode, index int) {
	docs, _ := parseYAML("", content)
	for _, doc := range docs {
		servers, ok := valueOf(doc, mcpKey).(*ast.SequenceNode)
		for i := 0; ok && i < len(servers.Values); i++ {
			if written, ok := scalar(valueOf(servers.Values[i], "name")); ok && written == name {
				return servers, i
			}
		}
	}
	return nil, 0
}

// valueOf returns the value of a key, or nil if n is no mapping that has it.
func valueOf(n ast.Node, key string) ast.Node {
	if mapping, ok := n.(*ast.MappingNode); ok {
		for _, pair := range mapping.Values {
			if name, _ := scalar(pair.Key); strings.EqualFold(name, key) {
				return pair.Value
			}
		}
	}
	return nil
}

// without returns the content without an item of a list, which is a mapping.
func (s splicer) without(list *ast.SequenceNode, i int) string {
	item := list.Values[i].(*ast.MappingNode)
	if list.IsFlowStyle {
		first, last := item.Start, item.End
		if last == nil {
			return s.content
		} else if last.Next.Type == token.CollectEntryType {
			last = last.Next
		}
		_, from := s.locate(first)
		written, to := s.locate(last)
		return s.content[:from] + s.content[to+len(written):]
	}
	dash := list.Entries[i].Start
	start, indent := s.lineStart(dash), s.indent(dash)
	var kept strings.Builder
	end := start
	for line := range strings.Lines(s.content[start:]) {
		if rest := strings.TrimSpace(line); rest == "" || rest[0] == '#' {
			kept.WriteString(line)
		} else if end > start && indentOf(line) <= indent {
			break
		}
		end += len(line)
	}
	return s.content[:start] + kept.String() + s.content[end:]
}
