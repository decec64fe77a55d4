package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"godspeed/internal/base/files"
)

// Source is where Update reads by default.
const Source = "https://models.dev/api.json"

const (
	updateTimeout = 2 * time.Minute
	largestSource = 64 << 20
)

// listed is a model as models.dev describes it.
type listed struct {
	Tools      bool `json:"tool_call"`
	Reasoning  bool
	Modalities struct{ Input []string }
	Limit      struct{ Context, Input, Output float64 }
	Cost       struct {
		Input, Output float64
		CacheRead     float64 `json:"cache_read"`
		CacheWrite    float64 `json:"cache_write"`
	}
}

// Update downloads the models of the named providers that can call tools, keeps
// them in dir and returns their number. It takes no address and no key variable
// from the download, and a failure leaves the last table in place.
func Update(ctx context.Context, source, dir string, providers []string) (int, error) {
	all, err := download(ctx, source)
	if err != nil {
		return 0, fmt.Errorf("the catalog is unchanged: %w", err)
	}
	var lines []string
	for _, provider := range providers {
		for _, id := range sourceNames(provider) {
			var p struct{ Models map[string]json.RawMessage }
			_ = json.Unmarshal(all[id], &p) // a provider that is absent or odd has no models
			for name, data := range p.Models {
				if m := convert(provider, name, data); m.Name != "" {
					lines = append(lines, m.Line())
				}
			}
		}
	}
	if len(lines) == 0 {
		return 0, fmt.Errorf("the catalog is unchanged: %s lists no model of a known provider", source)
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return 0, err
	}
	return len(lines), files.Replace(filepath.Join(dir, fileName), []byte(Heading+strings.Join(lines, "")), 0o600)
}

func download(ctx context.Context, source string) (all map[string]json.RawMessage, err error) {
	ctx, cancel := context.WithTimeout(ctx, updateTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "godspeed")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", source, resp.Status)
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, largestSource)).Decode(&all); err != nil {
		return nil, fmt.Errorf("%s is not a whole list of models: %w", source, err)
	}
	return all, nil
}

// sourceNames returns what models.dev calls a provider.
func sourceNames(provider string) []string {
	return strings.Fields(cmp.Or(map[string]string{
		"alibaba-singapore": "alibaba", "bedrock": "amazon-bedrock", "fireworks_ai": "fireworks-ai", "gemini": "google",
		"ionet": "io-net", "kimi-coding": "kimi-for-coding", "minimax-china": "minimax-cn", "moonshot": "moonshotai",
		"nvidia_nim": "nvidia", "opencode-zen": "opencode", "qiniucloud": "qiniu-ai", "vercel_ai_gateway": "vercel",
		"vertex_ai": "google-vertex google-vertex-anthropic", "zhipu": "zhipuai", "zhipu-coding": "zhipuai-coding-plan",
	}[provider], provider))
}

// convert returns a model that is sound and can call tools, or none.
func convert(provider, id string, data []byte) Model {
	var l listed
	if json.Unmarshal(data, &l) != nil || !l.Tools || l.Limit.Context < 1 ||
		strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return Model{}
	}
	m := Model{
		Name:   provider + "/" + id,
		Window: int(min(l.Limit.Context, cmp.Or(l.Limit.Input, l.Limit.Context))), MaxOutput: int(l.Limit.Output),
		Images: slices.Contains(l.Modalities.Input, "image"), PDFs: slices.Contains(l.Modalities.Input, "pdf"), Reasons: l.Reasoning,
	}
	// A price of nothing mostly means a subscription, or that nobody knows.
	if c := l.Cost; c.Input != 0 || c.Output != 0 || strings.HasSuffix(id, "free") {
		m.Price = &Price{c.Input, c.Output, cmp.Or(c.CacheRead, c.Input), cmp.Or(c.CacheWrite, c.Input)}
	}
	return parse(m.Line())
}
