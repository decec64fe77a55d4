package provider

import (
	"cmp"
	"fmt"
	"strings"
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
	if t.provider == "ollama_chat" {
		t.provider = ollamaName
	}
	t.override = cmp.Or(o.Models[name], o.Models[t.name()], o.Models[id])
	return t, nil
}

// preset returns the model that a preset stands for, and any other name as it is.
func preset(name string) string {
	switch strings.ToLower(name) {
	case "fast":
		return "ollama/rnj-1:8b"
	case "balanced":
		return "ollama/qwen2.5-coder:14b"
	case "quality":
		return "ollama/devstral-small-2:24b"
	case "cloud":
		return "nvidia_nim/qwen/qwen3.5-397b-a17b"
	case "frontier":
		return "anthropic/claude-sonnet-4-20250514"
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
