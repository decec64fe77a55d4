package provider

import (
	"context"
	"errors"
	"slices"

	"godspeed/internal/model/catalog"
)

// Found is a model that could be used without any setting.
type Found struct {
	Name      string
	Why       string // such as "Ollama is running"
	Local     bool
	NeedsPull bool // Open offers to download it
}

// ErrNoModel is what Choose returns when it finds nothing.
var ErrNoModel = errors.New("no model is set, and none was found. Do one of these:\n" +
	"  free and local: install Ollama (https://ollama.com), then run: ollama pull qwen3:4b\n" +
	"  hosted: set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or another provider's key")

// Discover lists the models at hand, best first.
func Discover(_ context.Context, o Options) []Found { return o.keyed() }

// Choose returns the first model of Discover that can be used.
func Choose(ctx context.Context, o Options) (Found, error) {
	if found := Discover(ctx, o); len(found) > 0 {
		return found[0], nil
	}
	return Found{}, ErrNoModel
}

// keyed returns the default model of each provider whose key is set.
func (o Options) keyed() []Found {
	preferred := []string{"anthropic", "openai", "gemini", "deepseek", "nvidia_nim", "moonshot", "openrouter", "groq"}
	rank := func(p catalog.Provider) int { return slices.Index(append(preferred, p.Name), p.Name) }
	all := catalog.Providers()
	slices.SortStableFunc(all, func(a, b catalog.Provider) int { return rank(a) - rank(b) })

	// People set these for other work, so they are no wish to send code there.
	skip := []string{"HF_TOKEN", "SCW_SECRET_KEY", "VERCEL_API_KEY"}
	var found []Found
	for _, p := range all {
		if o.env(p.KeyVar) != "" && !slices.Contains(skip, p.KeyVar) {
			found = append(found, Found{Name: p.Name + "/" + p.Default, Why: p.KeyVar + " is set"})
			skip = append(skip, p.KeyVar)
		}
	}
	return found
}
