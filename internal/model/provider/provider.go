// Package provider turns a model's name into a model that is ready to use, and
// finds one when no name is given.
package provider

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"godspeed/internal/model"
	"godspeed/internal/model/catalog"
	"godspeed/internal/model/wire"
)

const (
	defaultRetries = 5
	hostedIdle     = 5 * time.Minute  // a reasoning model may think in silence
	localIdle      = 20 * time.Minute // a CPU may take this long to read a prompt
	unknownWindow  = 128_000
	largestOutput  = 32_000
	unknownOutput  = 8192
)

// Options are the user's settings. The zero value works.
type Options struct {
	// Getenv reads keys and addresses. It is os.Getenv if nil.
	Getenv func(string) string
	// Window is max_context_tokens if the user set it. It lowers a window that
	// is known, and stands in for one that is not.
	Window int
	// Models holds overrides by model name.
	Models map[string]Override
	// Providers holds the user's own providers, and changes to known ones, by name.
	Providers map[string]Settings
	// Dir is the folder that may hold a downloaded catalog.
	Dir string
	// IdleTimeout is how long a server may be silent; 0 picks the default.
	IdleTimeout time.Duration
	// Retries limits the retries of a request: 0 picks the default, and a
	// negative number allows none.
	Retries int
	// OfferPull asks whether Ollama may download a model. If nil, it may not.
	OfferPull func(name string) bool
	// Progress, if set, follows a download. A step with no size has total 0.
	Progress func(status string, done, total int64)
}

// Override replaces what the catalog or the server says of a model.
type Override struct {
	Window, MaxOutput       int
	InputPrice, OutputPrice *float64 // USD per million tokens
}

func (o Options) env(name string) string {
	if name == "" {
		return ""
	}
	if o.Getenv == nil {
		return strings.TrimSpace(os.Getenv(name))
	}
	return strings.TrimSpace(o.Getenv(name))
}

// firstSet returns the first of the variables that has a value, or else the first.
func (o Options) firstSet(names ...string) string {
	return names[max(slices.IndexFunc(names, func(name string) bool { return o.env(name) != "" }), 0)]
}

// Open returns the named model, with retries, the idle timeout, the recovery of
// calls written as text and the cost of each reply in place. Only Ollama and
// llama.cpp are contacted, to learn the window.
func Open(ctx context.Context, name string, o Options) (model.Model, error) {
	t, err := resolve(name, o)
	if err != nil {
		return nil, err
	}
	var m model.Model
	switch t.provider {
	case ollamaName:
		m, err = t.openOllama(ctx)
	case llamaCppName:
		m, err = t.openLlamaCpp(ctx)
	default:
		m, err = t.openHosted()
	}
	if err != nil {
		return nil, err
	}
	m = wire.Retrying(wire.Narrowing(m), cmp.Or(o.Retries, defaultRetries))
	if t.price != nil {
		m = priced{m, *t.price}
	}
	return m, nil
}

// target is a model on its way to being opened.
type target struct {
	Options
	provider, id string
	protocol     catalog.Protocol // set if the name asks for one
	override     Override
	price        *catalog.Price
}

func (t *target) name() string {
	if t.protocol != "" {
		return t.provider + "/" + string(t.protocol) + "/" + t.id
	}
	return t.provider + "/" + t.id
}

func (t *target) known() catalog.Model { return catalog.Load(t.Dir).Lookup(t.provider + "/" + t.id) }

// describe combines what is known of the model with the user's settings, and
// settles its price.
func (t *target) describe(known catalog.Model, local bool) model.Info {
	window := cmp.Or(known.Window, t.Window, unknownWindow)
	window = cmp.Or(t.override.Window, min(window, cmp.Or(t.Window, window)))
	output := cmp.Or(t.override.MaxOutput, max(min(cmp.Or(known.MaxOutput, unknownOutput), window/4, largestOutput), 1))
	if local {
		known.Price = &catalog.Price{}
	}
	info := model.Info{Name: t.name(), Window: window, MaxOutput: output, Local: local}
	if t.price = t.override.apply(known.Price); t.price != nil {
		info.Priced, info.InputPrice = true, t.price.Input
	}
	return info
}

// apply returns the price after the override, or nil if it is still unknown.
func (o Override) apply(known *catalog.Price) *catalog.Price {
	if known == nil && (o.InputPrice == nil || o.OutputPrice == nil) {
		return nil
	}
	price := *cmp.Or(known, &catalog.Price{})
	if in := o.InputPrice; in != nil {
		read, write := 1.0, 1.0
		if price.Input > 0 {
			read, write = price.CacheRead/price.Input, price.CacheWrite/price.Input
		}
		price.Input, price.CacheRead, price.CacheWrite = *in, *in*read, *in*write
	}
	if o.OutputPrice != nil {
		price.Output = *o.OutputPrice
	}
	return &price
}

// priced sets the cost of each reply.
type priced struct {
	model.Model
	price catalog.Price
}

func (p priced) Stream(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Reply, error) {
	reply, err := p.Model.Stream(ctx, req, func(d model.Delta) {
		if d.Broken != nil {
			d.Broken.CostUSD = p.price.Cost(estimated(req, d.Broken))
		}
		emit(d)
	})
	if err != nil {
		return nil, err
	}
	usage := reply.Usage
	if usage == (model.Usage{}) {
		usage = estimated(req, reply)
	}
	reply.CostUSD = p.price.Cost(usage)
	return reply, nil
}

// estimated completes the usage of a reply that ended without a full report,
// and must not escape the budget for that.
func estimated(req *model.Request, reply *model.Reply) model.Usage {
	usage := reply.Usage
	if usage.Input == 0 {
		usage.Input = model.EstimateTokens(req)
	}
	usage.Output = max(usage.Output, model.EstimateTokens(&model.Request{Messages: []*model.Message{reply.Message}}))
	return usage
}
