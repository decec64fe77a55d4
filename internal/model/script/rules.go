package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"godspeed/internal/model"
)

// plain reports whether s fits the pattern that providers have for IDs and names.
func plain(s string) bool {
	return s != "" && len(s) <= 64 && strings.Trim(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

// declare records a tool, and checks its schema. narrow adds Gemini's limits.
func (r *Request) declare(name string, schema json.RawMessage, narrow bool) error {
	r.Tools = append(r.Tools, name)
	if len(schema) == 0 {
		return nil // a tool that the provider itself runs
	}
	top := gjson.ParseBytes(schema)
	if top.Get("type").Str != "object" || top.Get("anyOf").Exists() || top.Get("oneOf").Exists() || top.Get("allOf").Exists() {
		return fmt.Errorf("the schema of %s must be a plain object", name)
	}
	if err := checkSchema(top, narrow); err != nil {
		return fmt.Errorf("the schema of %s: %w", name, err)
	}
	return nil
}

func checkSchema(s gjson.Result, narrow bool) error {
	if s.Get("type").Str == "array" && !s.Get("items").Exists() {
		return errors.New("an array has no items")
	}
	inner := slices.Concat(s.Get("properties.@values").Array(), s.Get("anyOf").Array(), s.Get("items").Array())
	for _, each := range inner {
		if err := checkSchema(each, narrow); err != nil {
			return err
		}
	}
	if !narrow {
		return nil
	}
	for _, key := range []string{"$schema", "$ref", "const", "contentEncoding", "exclusiveMinimum", "patternProperties"} {
		if s.Get(gjson.Escape(key)).Exists() {
			return fmt.Errorf("unknown name %q", key)
		}
	}
	if slices.ContainsFunc(s.Get("enum").Array(), func(v gjson.Result) bool { return v.Type != gjson.String }) {
		return errors.New("an enum holds only strings")
	}
	return nil
}

// decode has the limits of Azure, by its path, and of Mistral, by the model's name.
func (chatFormat) decode(r *Request) error {
	if err := r.decodeShared(); err != nil {
		return err
	}
	mistral := strings.HasPrefix(r.Model, "mistral")
	for i, m := range r.Messages {
		switch id := m.CallID; {
		case strings.HasPrefix(r.Path, "/openai/") && len(id) > 40:
			return errors.New("tool_call_id is too long")
		case mistral && id != "" && (len(id) != 9 || !plain(id) || strings.ContainsAny(id, "_-")):
			return fmt.Errorf("tool call id was %s but must be nine letters and digits", id)
		case mistral && m.Role == model.User && i > 0 && r.Messages[i-1].Role == model.Tool:
			return errors.New("unexpected role 'user' after role 'tool'")
		}
	}
	return nil
}

func (messagesFormat) decode(r *Request) error {
	err := r.decodeShared()
	if _, name, onVertex := strings.Cut(r.Path, "/publishers/anthropic/models/"); onVertex && err == nil {
		if r.Model != "" || !gjson.GetBytes(r.Body, "anthropic_version").Exists() {
			return errors.New("the body must have anthropic_version, and no model")
		}
		r.Model, _, _ = strings.Cut(name, ":")
	}
	return err
}

func (ollamaFormat) decode(r *Request) error { return r.decodeShared() }
