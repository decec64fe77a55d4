// Package catalog knows the hosted providers, and the limits and prices of
// their models. A look-up searches the text of a table and parses one line.
package catalog

import (
	_ "embed"
	"strings"

	"godspeed/internal/model"
)

//go:generate go run generate.go

var (
	//go:embed providers.tsv
	providers string
	//go:embed models.tsv
	models string
)

// Protocol is a wire format.
type Protocol string

// The wire formats of hosted providers.
const (
	OpenAI    Protocol = "openai" // Chat Completions
	Responses Protocol = "responses"
	Gemini    Protocol = "gemini"
	Converse  Protocol = "converse"
	Anthropic Protocol = "anthropic"
)

// Provider is a service that hosts models.
type Provider struct {
	Name     string
	Protocol Protocol
	URL      string
	KeyVar   string
	Default  string // a model, without the provider's name
}

// Providers returns the providers that need no more than a key, sorted by name.
func Providers() []Provider {
	var all []Provider
	for line := range strings.Lines(providers) {
		if line[0] != '#' {
			f := fields(line)
			all = append(all, Provider{f[0], Protocol(f[1]), f[2], f[3], f[4]})
		}
	}
	return all
}

// Price is in USD per million tokens.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// Cost returns the price of u in USD.
func (p Price) Cost(u model.Usage) float64 {
	fresh := max(u.Input-u.CacheRead-u.CacheWrite, 0)
	return (float64(fresh)*p.Input + float64(u.Output)*p.Output +
		float64(u.CacheRead)*p.CacheRead + float64(u.CacheWrite)*p.CacheWrite) / 1e6
}

func fields(line string) []string { return strings.Split(strings.TrimSpace(line), "\t") }
