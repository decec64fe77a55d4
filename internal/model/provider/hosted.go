package provider

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"godspeed/internal/model"
	"godspeed/internal/model/anthropic"
	"godspeed/internal/model/catalog"
	"godspeed/internal/model/openai"
	"godspeed/internal/model/textcall"
	"godspeed/internal/model/wire"
)

func (t *target) openHosted() (model.Model, error) {
	p, err := findProvider(t.provider)
	if err != nil {
		return nil, err
	}
	prefix := strings.ToUpper(strings.ReplaceAll(p.Name, "-", "_"))
	urlVar := prefix + "_BASE_URL"
	if t.env(urlVar) == "" && t.env(prefix+"_API_BASE") != "" {
		urlVar = prefix + "_API_BASE" // LiteLLM's spelling
	}
	endpoint, err := t.endpoint(cmp.Or(t.env(urlVar), p.URL), urlVar, p.KeyVar)
	if err != nil {
		return nil, err
	}
	custom := endpoint.Base.String() != p.URL
	if endpoint.Key == "" && !custom {
		return nil, fmt.Errorf("%s needs a key: set %s in the environment or in ~/.godspeed/.env", t.name(), p.KeyVar)
	}

	known := catalog.Lookup(t.name())
	info := t.describe(known, false)
	var m model.Model
	if p.Protocol == catalog.Anthropic {
		endpoint.Base.Path = strings.TrimSuffix(endpoint.Base.Path, "/v1")
		m = anthropic.New(info, t.id, endpoint)
	} else {
		m = openai.New(info, t.id, endpoint, t.dialect(known, custom))
	}
	if !custom && family(t.id) != "" {
		return m, nil // when Claude, GPT or Gemini writes a call as text, it is quoting one
	}
	return textcall.Recovering(m), nil
}

func findProvider(name string) (catalog.Provider, error) {
	all := catalog.Providers()
	if i := slices.IndexFunc(all, func(p catalog.Provider) bool { return p.Name == name }); i >= 0 {
		return all[i], nil
	}
	names := []string{ollamaName, llamaCppName}
	for _, p := range all {
		names = append(names, p.Name)
	}
	return catalog.Provider{}, fmt.Errorf("unknown provider %q: use openai/NAME with OPENAI_BASE_URL set for any compatible server, or one of %s",
		name, strings.Join(names, ", "))
}

func (t *target) dialect(known catalog.Model, custom bool) openai.Dialect {
	var d openai.Dialect
	switch {
	case t.provider == "openai" && !custom:
		d = openai.CompletionTokens
	case t.provider == "deepseek", t.provider == "moonshot":
		d = openai.AlwaysReasoning
	case t.provider == "openrouter" && strings.HasPrefix(t.id, "anthropic/"):
		d = openai.CacheControl
	}
	if cmp.Or(known.Window, t.Window, t.override.Window, t.override.MaxOutput) == 0 {
		d |= openai.NoOutputCap // a guess could be larger than the whole window
	}
	return d
}

func (o Options) endpoint(address, urlVar, keyVar string) (*wire.Endpoint, error) {
	base, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%s is not a web address: write it like http://localhost:8080/v1", urlVar)
	}
	key := o.env(keyVar)
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, fmt.Errorf("%s holds a line break or another control character: set it to the key alone", keyVar)
	}
	idle := hostedIdle
	if ip, _ := netip.ParseAddr(base.Hostname()); onThisMachine(base) || ip.IsPrivate() {
		idle = localIdle
	}
	return &wire.Endpoint{Base: base, URLVar: urlVar, Key: key, KeyVar: keyVar, Idle: cmp.Or(o.IdleTimeout, idle)}, nil
}

func onThisMachine(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || ip.IsLoopback()
}
