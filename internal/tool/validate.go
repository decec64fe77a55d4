package tool

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// entry is a tool with its schema, which is compiled at the first call.
type entry struct {
	tool   Tool
	spec   Spec
	schema func() (*jsonschema.Resolved, error)
}

func newEntry(t Tool) *entry {
	spec := t.Spec()
	return &entry{t, spec, sync.OnceValues(func() (*jsonschema.Resolved, error) {
		var schema jsonschema.Schema
		if err := json.Unmarshal(spec.Schema, &schema); err != nil {
			return nil, err
		}
		return schema.Resolve(nil)
	})}
}

func (e *entry) validate(args string) (Call, error) {
	schema, err := e.schema()
	if err != nil {
		return Call{}, fmt.Errorf("the schema of %s is invalid: %w", e.spec.Name, err)
	}
	var given map[string]json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(args), "{}")), &given); err != nil {
		if _, ok := errors.AsType[*json.SyntaxError](err); ok {
			return Call{}, e.invalid(schema, "they are not valid JSON: "+err.Error())
		}
		return Call{}, e.invalid(schema, "they must be a JSON object")
	}
	known, ignored := tidy(schema.Schema(), given)
	call := Call{Tool: e.tool, Ignored: ignored}
	if call.Args, err = json.Marshal(known); err != nil {
		return Call{}, err
	}
	var instance any
	if err := json.Unmarshal(call.Args, &instance); err != nil {
		return Call{}, e.invalid(schema, err.Error())
	}
	if err := schema.Validate(instance); err != nil {
		problem := strings.NewReplacer("validating root: ", "", "validating /properties/", "").Replace(err.Error())
		if len(ignored) > 0 {
			problem += "; there is no parameter " + strings.Join(ignored, " or ")
		}
		return Call{}, e.invalid(schema, problem)
	}
	return call, nil
}

// tidy forgives the slips whose meaning is plain: a null for an absent value,
// a name in another case style, and a value of the right kind in the wrong type.
func tidy(schema *jsonschema.Schema, given map[string]json.RawMessage) (known map[string]json.RawMessage, ignored []string) {
	known = map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value, proper := given[name], name
		for property := range schema.Properties {
			if _, taken := given[property]; !taken && fold(property) == fold(name) {
				proper = property
			}
		}
		switch property := schema.Properties[proper]; {
		case string(value) == "null":
		case property != nil:
			known[proper] = coerce(property.Type, value)
		case schema.AdditionalProperties != nil:
			known[name] = value
		default:
			ignored = append(ignored, name)
		}
	}
	return known, ignored
}

func coerce(kind string, value json.RawMessage) json.RawMessage {
	if kind == "string" || kind == "" {
		return value
	}
	var quoted string
	if json.Unmarshal(value, &quoted) == nil {
		if kind == "boolean" {
			quoted = strings.ToLower(quoted)
		}
		if json.Valid([]byte(quoted)) {
			value = json.RawMessage(strings.TrimSpace(quoted))
		}
	}
	switch {
	case kind == "integer":
		return json.RawMessage(strings.TrimSuffix(string(value), ".0"))
	case kind == "array" && value[0] == '"':
		return json.RawMessage("[" + string(value) + "]")
	}
	return value
}

func (e *entry) invalid(resolved *jsonschema.Resolved, problem string) error {
	schema := resolved.Schema()
	var parameters []string
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		kind := cmp.Or(property.Type, strings.Join(property.Types, " or "))
		if slices.Contains(schema.Required, name) {
			kind += ", required"
		}
		parameters = append(parameters, fmt.Sprintf("%s (%s)", name, kind))
	}
	message := fmt.Sprintf("invalid arguments for %s: %s.\nParameters: %s.", e.spec.Name, problem, strings.Join(parameters, ", "))
	if len(e.spec.Examples) > 0 {
		message += "\nExample: " + e.spec.Examples[0]
	}
	return errors.New(message)
}
