package wire

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"godspeed/internal/model"
)

// Schema returns the schema to declare for a tool, in the form that every
// provider demands: a plain object at the top, and items for each array. One
// odd schema would otherwise fail every request. Calls are still checked
// against the original.
func Schema(t model.ToolSpec) json.RawMessage { return reduce(t.Schema, false) }

// NarrowSchema is Schema with only the keywords that Gemini knows, and with
// references written out.
func NarrowSchema(t model.ToolSpec) json.RawMessage { return reduce(t.Schema, true) }

// reduced holds the result for each reduction, since every request repeats them.
var reduced sync.Map

type reduction struct {
	schema string
	narrow bool
}

func reduce(schema json.RawMessage, narrow bool) json.RawMessage {
	key := reduction{string(schema), narrow}
	if done, ok := reduced.Load(key); ok {
		return done.(json.RawMessage)
	}
	r := reducer{narrow: narrow, refsLeft: 200}
	if json.Valid(schema) {
		r.root = gjson.Parse(key.schema)
	}
	out := json.RawMessage(r.top().String())
	reduced.Store(key, out)
	return out
}

// object is a JSON object that keeps its order, which models follow when they
// write arguments.
type object []member

type member struct{ key, value string }

func (o object) get(key string) string {
	if i := slices.IndexFunc(o, func(m member) bool { return m.key == key }); i >= 0 {
		return o[i].value
	}
	return ""
}

// with adds the members whose keys o lacks.
func (o object) with(more ...member) object {
	for _, m := range more {
		if o.get(m.key) == "" {
			o = append(o, m)
		}
	}
	return o
}

func (o object) without(keys ...string) object {
	return slices.DeleteFunc(o, func(m member) bool { return slices.Contains(keys, m.key) })
}

func (o object) String() string {
	members := make([]string, len(o))
	for i, m := range o {
		members[i] = string(JSON(m.key)) + ":" + m.value
	}
	return "{" + strings.Join(members, ",") + "}"
}

// members returns an object's members as convert writes them, and nothing for another value.
func members(v gjson.Result, convert func(gjson.Result) string) (o object) {
	if v.IsObject() {
		for key, value := range v.ForEach {
			o = append(o, member{key.Str, convert(value)})
		}
	}
	return o
}

func raw(v gjson.Result) string { return v.Raw }

type reducer struct {
	root     gjson.Result
	narrow   bool
	open     []string // the references being written out
	refsLeft int      // bounds the growth of a schema whose references multiply
}

// top offers the properties of all alternatives in one object.
func (r *reducer) top() object {
	top := r.schema(r.root)
	properties := members(gjson.Parse(top.get("properties")), raw)
	for _, key := range []string{"allOf", "anyOf", "oneOf"} {
		for _, branch := range gjson.Parse(top.get(key)).Array() {
			properties = properties.with(members(branch.Get("properties"), raw)...)
		}
	}
	return object{{"type", `"object"`}, {"properties", properties.String()}}.with(top.without("allOf", "anyOf", "oneOf", "not", "enum")...)
}

func (r *reducer) text(v gjson.Result) string {
	if !v.IsObject() && !r.narrow {
		return v.Raw
	}
	return r.schema(v).String()
}

func (r *reducer) schema(v gjson.Result) (o object) {
	for _, m := range members(v, raw) {
		switch value := gjson.Parse(m.value); m.key {
		case "properties", "$defs", "definitions":
			m.value = members(value, r.text).String()
		case "items":
			m.value = r.schema(value).String()
		case "additionalProperties":
			if value.IsObject() {
				m.value = r.text(value)
			}
		case "allOf", "anyOf", "oneOf":
			var branches []string
			for _, branch := range value.Array() {
				branches = append(branches, r.text(branch))
			}
			m.value = "[" + strings.Join(branches, ",") + "]"
		}
		o = append(o, m)
	}
	if strings.Contains(o.get("type"), `"array"`) {
		o = o.with(member{"items", "{}"})
	}
	if r.narrow {
		return r.narrowed(o)
	}
	return o
}

func (r *reducer) narrowed(o object) object {
	o = o.with(r.referred(gjson.Parse(o.get("$ref")).Str)...)
	for _, branch := range gjson.Parse(o.get("allOf")).Array() {
		properties := members(gjson.Parse(o.get("properties")), raw).with(members(branch.Get("properties"), raw)...)
		if len(properties) > 0 {
			o = append(o.without("properties"), member{"properties", properties.String()})
		}
		o = o.with(members(branch, raw)...)
	}
	if value := o.get("oneOf"); value != "" {
		o = o.with(member{"anyOf", value})
	}
	if value := o.get("const"); value != "" {
		o = o.with(member{"enum", "[" + value + "]"})
	}
	if enum := gjson.Parse(o.get("enum")); slices.ContainsFunc(enum.Array(), func(v gjson.Result) bool { return v.Type != gjson.String }) {
		described := strings.TrimSpace(gjson.Parse(o.get("description")).Str + " One of " + enum.Raw + ".")
		o = append(o.without("enum", "description"), member{"description", string(JSON(described))})
	}
	var required []string
	properties := members(gjson.Parse(o.get("properties")), raw)
	for _, name := range gjson.Parse(o.get("required")).Array() {
		if properties.get(name.Str) != "" {
			required = append(required, name.Str)
		}
	}
	known := []string{"type", "description", "enum", "properties", "additionalProperties", "items", "anyOf", "minItems", "maxItems", "minimum", "maximum"}
	o = slices.DeleteFunc(o, func(m member) bool { return !slices.Contains(known, m.key) })
	if len(required) > 0 {
		o = append(o, member{"required", string(JSON(required))})
	}
	return o
}

// referred returns the schema that ref points to, or nothing if it is elsewhere or holds itself.
func (r *reducer) referred(ref string) object {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local || slices.Contains(r.open, ref) || r.refsLeft == 0 {
		return nil
	}
	r.refsLeft--
	target := r.root
	for name := range strings.SplitSeq(pointer, "/") {
		target = target.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(name)))
	}
	r.open = append(r.open, ref)
	defer func() { r.open = r.open[:len(r.open)-1] }()
	return r.schema(target)
}
