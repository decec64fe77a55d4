package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

const gatewayName = "more_tools"

type gatewayArgs struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// gateway lists and describes tools. A call through it never gets here: Parse
// turns it into a call of the tool that it names.
func (s *Set) gateway() Tool {
	spec := Spec{
		Name:        gatewayName,
		Tier:        ReadOnly,
		Description: "Reach the other tools. No name: list them. A name: describe it. A name and arguments: call it.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object"}}}`),
		Examples:    []string{`{"name":"background_check","arguments":{"action":"status"}}`},
	}
	return Func(spec, func(_ Paths, args gatewayArgs) (*Action, error) {
		answer, err := s.describe(args.Name)
		if err != nil {
			return nil, err
		}
		return &Action{Subject: args.Name, Run: func(context.Context, Host) (Result, error) {
			return Result{Text: answer}, nil
		}}, nil
	})
}

func (s *Set) describe(name string) (string, error) {
	var b strings.Builder
	if name == "" {
		for _, spec := range s.Specs() {
			fmt.Fprintf(&b, "%s: %s\n", spec.Name, spec.Summary())
		}
		for _, g := range s.groups() {
			fmt.Fprintln(&b, g.line())
		}
		return b.String(), nil
	}
	if list := s.listGroup(name); list != "" {
		return list, nil
	}
	e, err := s.find(name)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(&b, "%s: %s\nParameters: %s\n", e.spec.Name, e.spec.Description, e.spec.Schema)
	for _, example := range e.spec.Examples {
		fmt.Fprintf(&b, "Example: %s\n", example)
	}
	return b.String(), nil
}

// Summary returns the first sentence of the description.
func (s Spec) Summary() string {
	first, _, _ := strings.Cut(s.Description, ". ")
	return strings.TrimSuffix(first, ".")
}
