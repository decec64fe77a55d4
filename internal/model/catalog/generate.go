//go:build ignore

// This program writes providers.tsv and models.tsv from catwalk's data.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/model/catalog"
)

const source = "charm.land/catwalk@v0.52.1"

type provider struct {
	ID, Type string
	Key      string `json:"api_key"`
	URL      string `json:"api_endpoint"`
	Default  string `json:"default_large_model_id"`
	Models   []entry
}

type entry struct {
	ID        string
	In        float64 `json:"cost_per_1m_in"`
	Out       float64 `json:"cost_per_1m_out"`
	InCached  float64 `json:"cost_per_1m_in_cached"`
	OutCached float64 `json:"cost_per_1m_out_cached"`
	Window    int     `json:"context_window"`
	MaxOutput int     `json:"default_max_tokens"`
	Reasons   bool    `json:"can_reason"`
	Images    bool    `json:"supports_attachments"`
}

// liteLLM has the providers that LiteLLM knows by another name.
var liteLLM = map[string]string{"fireworks": "fireworks_ai", "vercel": "vercel_ai_gateway", "vertexai": "vertex_ai", "bedrock-europe": "bedrock"}

// protocols has those that do not speak what catwalk's type says.
var protocols = map[string]catalog.Protocol{"openai": catalog.Responses, "gemini": catalog.Gemini}

// clouds need more than a key, so only their models are listed.
var clouds = []string{"azure", "bedrock", "vertex_ai"}

// readPDFs has those whose models take a PDF if they take an image.
var readPDFs = []string{"anthropic", "azure", "bedrock", "gemini", "openai", "openrouter", "vercel_ai_gateway", "vertex_ai"}

// addresses has those that catwalk leaves to an SDK.
var addresses = map[string]string{
	"anthropic": "https://api.anthropic.com",
	"openai":    "https://api.openai.com/v1",
	"gemini":    "https://generativelanguage.googleapis.com/v1beta",
}

// missing has the providers that catwalk lacks.
var missing = []provider{
	{ID: "nvidia_nim", Key: "NVIDIA_NIM_API_KEY", URL: "https://integrate.api.nvidia.com/v1", Default: "qwen/qwen3.5-397b-a17b"},
	{ID: "mistral", Key: "MISTRAL_API_KEY", URL: "https://api.mistral.ai/v1", Default: "mistral-large-latest"},
}

func main() {
	out, err := exec.Command("go", "mod", "download", "-json", source).Output()
	check(err)
	var module struct{ Dir string }
	check(json.Unmarshal(out, &module))
	paths, err := filepath.Glob(filepath.Join(module.Dir, "internal/providers/configs/*.json"))
	check(err)

	all := missing
	for _, path := range paths {
		data, err := os.ReadFile(path)
		check(err)
		var p provider
		check(json.Unmarshal(data, &p))
		p.URL, p.ID = cmp.Or(addresses[p.ID], p.URL), cmp.Or(liteLLM[p.ID], p.ID)
		if p.Key != "" || slices.Contains(clouds, p.ID) { // the others need a login
			all = append(all, p)
		}
	}
	slices.SortStableFunc(all, func(a, b provider) int { return cmp.Compare(a.ID, b.ID) })

	notice := "# Generated from " + source + " (MIT, Copyright (c) 2025 Charmbracelet, Inc). DO NOT EDIT.\n"
	providers := []byte(notice + "# name, protocol, address, key variable, default model\n")
	models := []byte(notice + catalog.Heading)
	for _, p := range all {
		protocol := cmp.Or(protocols[p.ID], catalog.OpenAI)
		if p.Type == "anthropic" {
			protocol = catalog.Anthropic
		}
		if !slices.Contains(clouds, p.ID) {
			providers = fmt.Appendf(providers, "%s\t%s\t%s\t%s\t%s\n", p.ID, protocol, p.URL, strings.TrimPrefix(p.Key, "$"), p.Default)
		}
		for _, m := range p.Models {
			if p.ID == "vertex_ai" {
				m.ID = strings.Replace(m.ID, "-202", "@202", 1) // Vertex AI's way to write a date
			}
			models = append(models, catalog.Model{
				Name: p.ID + "/" + m.ID, Window: m.Window, MaxOutput: m.MaxOutput, Price: price(m),
				Images: m.Images, PDFs: m.Images && slices.Contains(readPDFs, p.ID), Reasons: m.Reasons,
			}.Line()...)
		}
	}
	check(os.WriteFile("providers.tsv", providers, 0o644))
	check(os.WriteFile("models.tsv", models, 0o644))
}

// price returns the price, or nil if the source has no price. The two
// cache prices swap places between providers, but a read is always cheaper
// than plain input and a write never is.
func price(m entry) *catalog.Price {
	if m.In < 0 || m.In == 0 && m.Out == 0 && !strings.HasSuffix(m.ID, "free") {
		return nil
	}
	read := m.In
	for _, price := range []float64{m.InCached, m.OutCached} {
		if price > 0 {
			read = min(read, price)
		}
	}
	return &catalog.Price{Input: m.In, Output: m.Out, CacheRead: read, CacheWrite: max(m.In, m.InCached)}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
