package provider

import (
	"cmp"
	"fmt"
	"strings"

	"godspeed/internal/model/catalog"
)

// The providers that run on the user's machine.
const (
	ollamaName   = "ollama"
	llamaCppName = "llamacpp"
)

func resolve(name string, o Options) (*target, error) {
	name = strings.TrimSpace(name)
	provider, id, qualified := strings.Cut(preset(name), "/")
	if !qualified {
		provider, id = family(provider), provider
	}
	if provider == "" || id == "" {
		return nil, fmt.Errorf("unknown model %q: name it as PROVIDER/MODEL, such as anthropic/claude-sonnet-4-6, ollama/qwen3:4b, "+
			"or openai/NAME with OPENAI_BASE_URL set for any compatible server", name)
	}
	t := &target{Options: o, provider: strings.ToLower(provider), id: id}
	switch t.provider {
	case "ollama_chat":
		t.provider = ollamaName
	case "vertex_ai_beta":
		t.provider = vertexName
	case bedrockName:
		t.id = strings.TrimPrefix(id, "converse/")
	case ollamaName, llamaCppName, vertexName:
	default:
		if rest, ok := strings.CutPrefix(id, "responses/"); ok && rest != "" {
			t.id, t.protocol = rest, catalog.Responses
		}
	}
	t.override = cmp.Or(o.Models[name], o.Models[t.name()], o.Models[t.provider+"/"+t.id], o.Models[t.id])
	return t, nil
}

// OllamaName returns what Ollama calls a model that may be named by a preset,
// or with ollama/ in front.
func OllamaName(name string) string {
	if t, err := resolve(name, Options{}); err == nil && t.provider == ollamaName {
		return t.id
	}
	return name
}

// Preset is a short name for a model.
type Preset struct{ Name, Model string }

// Presets returns them all.
func Presets() []Preset {
	return []Preset{
		{"fast", "ollama/rnj-1:8b"},
		{"balanced", "ollama/qwen2.5-coder:14b"},
		{"quality", "ollama/devstral-small-2:24b"},
		{"cloud", "nvidia_nim/qwen/qwen3.5-397b-a17b"},
		{"frontier", "anthropic/claude-sonnet-4-20250514"},
	}
}

// preset returns the model that a preset stands for, and any other name as it is.
func preset(name string) string {
	for _, p := range Presets() {
		if strings.EqualFold(p.Name, name) {
			return p.Model
		}
	}
	return name
}

// family returns the provider of a model that is named without one, or "".
func family(id string) string {
	if strings.Contains(id, ":") {
		return "" // gpt-oss:20b is Ollama's, and must not go to OpenAI
	}
	switch first, _, _ := strings.Cut(id, "-"); first {
	case "claude":
		return "anthropic"
	case "gpt", "chatgpt", "o1", "o3", "o4":
		return "openai"
	case "gemini":
		return first
	}
	return ""
}
