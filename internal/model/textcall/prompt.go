package textcall

import (
	"fmt"
	"strings"

	"godspeed/internal/model"
	"godspeed/internal/model/wire"
)

// Describe returns a system prompt that also offers the tools, for a model
// whose template has no place for them.
func Describe(system string, tools []model.ToolSpec) string {
	if len(tools) == 0 {
		return system
	}
	var b strings.Builder
	if system != "" {
		b.WriteString(system + "\n\n")
	}
	b.WriteString("You have these tools, each with a JSON Schema for its arguments:\n")
	for _, f := range wire.Functions(tools) {
		fmt.Fprintf(&b, "%s\n", wire.JSON(f.Function))
	}
	b.WriteString("\nTo use one, end your message with this, and wait for its <tool_response>:\n" +
		`<tool_call>{"name": "TOOL", "arguments": {"ARGUMENT": "VALUE"}}</tool_call>`)
	return b.String()
}

// Flatten returns m with its calls, or its result, written as Describe teaches.
func Flatten(m *model.Message) *model.Message {
	if m.Role == model.Tool {
		return &model.Message{Role: model.User, Text: "<tool_response>\n" + wire.Text(m) + "\n</tool_response>", Media: m.Media}
	}
	flat := *m
	flat.Calls = nil
	for _, c := range m.Calls {
		if flat.Text != "" && !strings.HasSuffix(flat.Text, "\n") {
			flat.Text += "\n"
		}
		flat.Text += fmt.Sprintf(`<tool_call>{"name": %s, "arguments": %s}</tool_call>`, wire.JSON(c.Name), wire.Args(c))
	}
	return &flat
}
