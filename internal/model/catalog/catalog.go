// Package catalog knows the hosted providers, and the limits and prices of
// their models. A look-up searches the embedded text and parses one line.
package catalog

import (
	_ "embed"
	"strconv"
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
	OpenAI    Protocol = "openai"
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

// Providers returns all providers, sorted by name.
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

// Model is what is known of a model. Zero values are unknown.
type Model struct {
	Window, MaxOutput int
	Price             *Price
}

// Lookup finds provider/model. A name without its date finds the dated model.
func Lookup(name string) Model {
	at := strings.Index(models, "\n"+name+"\t")
	if at < 0 {
		at = strings.Index(models, "\n"+name+"-202")
	}
	if at < 0 || strings.ContainsAny(name, "\t\n") {
		return Model{}
	}
	line, _, _ := strings.Cut(models[at+1:], "\n")
	var n []float64
	for _, field := range fields(line)[1:] {
		value, _ := strconv.ParseFloat(field, 64) // the generator wrote it
		n = append(n, value)
	}
	m := Model{Window: int(n[0]), MaxOutput: int(n[1])}
	if len(n) > 2 {
		m.Price = &Price{n[2], n[3], n[4], n[5]}
	}
	return m
}

func fields(line string) []string { return strings.Split(strings.TrimSpace(line), "\t") }
