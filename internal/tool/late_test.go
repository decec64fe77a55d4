package tool_test

import (
	"encoding/json"
	"testing"

	"godspeed/internal/tool"
)

func TestSchemasOfOthers(t *testing.T) {
	const needsA = `"required":["a"]`
	for _, c := range []struct {
		name, schema, args string
		valid              bool
	}{
		{"a null that is allowed", `{"properties":{"a":{"type":["string","null"]}},` + needsA + `}`, `{"a":null}`, true},
		{"a choice of shapes", `{"anyOf":[{` + needsA + `},{"required":["b"]}]}`, `{"b":1}`, true},
		{"none of the shapes", `{"anyOf":[{` + needsA + `},{"required":["b"]}]}`, `{"c":1}`, false},
		{"draft 7", `{"$schema":"http://json-schema.org/draft-07/schema#",` + needsA + `}`, `{}`, false},
		{"a tree", `{"type":"object","properties":{"a":{"$ref":"#"}}}`, `{"a":{"a":{}}}`, true},
		{"a bad leaf", `{"type":"object","properties":{"a":{"$ref":"#"}}}`, `{"a":{"a":1}}`, false},
		{"a definition", `{"properties":{"a":{"$ref":"#/$defs/n"}},"$defs":{"n":{"type":"number"}}}`, `{"a":true}`, false},
		{"no object", `{}`, `null`, false},

		// What cannot be checked is passed on.
		{"an unknown dialect", `{"$schema":"http://json-schema.org/draft-04/schema#",` + needsA + `}`, `{}`, true},
		{"a schema elsewhere", `{"$ref":"https://example.invalid/s.json"}`, `{}`, true},
		{"no schema", `{"required":true}`, `{}`, true},
		{"a loop", `{"allOf":[{"$ref":"#"}]}`, `{}`, true},
		{"a loop in a property", `{"properties":{"a":{"$ref":"#/$defs/x"}},"$defs":{"x":{"not":{"$ref":"#/$defs/x"}}}}`, `{"a":1}`, true},
		{"a loop by an anchor", `{"$anchor":"top","$ref":"#top"}`, `{}`, true},
	} {
		set, err := tool.NewSet(nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		theirs := tool.Func[struct{}](tool.Spec{Name: "g_t", Schema: json.RawMessage(c.schema)}, nil)
		set.Extend(func() []tool.Group { return []tool.Group{{Name: "g", Tools: []tool.Tool{theirs}}} })
		if call, err := set.Parse("g_t", c.args); (err == nil) != c.valid || c.valid && string(call.Args) != c.args {
			t.Errorf("%s: got %s, %v", c.name, call.Args, err)
		}
	}
}
