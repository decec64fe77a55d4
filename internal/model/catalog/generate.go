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
}

// liteLLM has the providers that LiteLLM knows by another name.
var liteLLM = map[string]string{"fireworks": "fireworks_ai", "vercel": "vercel_ai_gateway"}

// addresses has those that catwalk leaves to an SDK.
var addresses = map[string]string{
	"anthropic": "https://api.anthropic.com",
	"openai":    "https://api.openai.com/v1",
	"gemini":    "https://generativelanguage.googleapis.com/v1beta/openai",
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
		if p.Key != "" && p.Type != "azure" { // the others need more than a key
			p.URL, p.ID = cmp.Or(addresses[p.ID], p.URL), cmp.Or(liteLLM[p.ID], p.ID)
			if p.ID == "openai" {
				p.Default = "gpt-5.5" // later ones cannot both reason and call tools over Chat Completions
			}
			all = append(all, p)
		}
	}
	slices.SortFunc(all, func(a, b provider) int { return cmp.Compare(a.ID, b.ID) })

	notice := "# Generated from " + source + " (MIT, Copyright (c) 2025 Charmbracelet, Inc). DO NOT EDIT.\n"
	providers := []byte(notice + "# name, protocol, address, key variable, default model\n")
	models := []byte(notice + "# name, window, output cap; USD per million tokens of input, output, cache read, cache write\n")
	for _, p := range all {
		protocol := "openai"
		if p.Type == "anthropic" {
			protocol = p.Type
		}
		providers = fmt.Appendf(providers, "%s\t%s\t%s\t%s\t%s\n", p.ID, protocol, p.URL, strings.TrimPrefix(p.Key, "$"), p.Default)
		for _, m := range p.Models {
			models = fmt.Appendf(models, "%s/%s\t%d\t%d%s\n", p.ID, m.ID, m.Window, m.MaxOutput, prices(m))
		}
	}
	check(os.WriteFile("providers.tsv", providers, 0o644))
	check(os.WriteFile("models.tsv", models, 0o644))
}

// prices returns the price columns, or none if the source has no price. The two
// cache prices swap places between providers, but a read is always cheaper
// than plain input and a write never is.
func prices(m entry) string {
	if m.In < 0 || m.In == 0 && m.Out == 0 && !strings.HasSuffix(m.ID, "free") {
		return ""
	}
	read := m.In
	for _, price := range []float64{m.InCached, m.OutCached} {
		if price > 0 {
			read = min(read, price)
		}
	}
	return fmt.Sprintf("\t%.6g\t%.6g\t%.6g\t%.6g", m.In, m.Out, read, max(m.In, m.InCached))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
