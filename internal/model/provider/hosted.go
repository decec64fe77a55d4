package provider

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"unicode"

	"godspeed/internal/model"
	"godspeed/internal/model/anthropic"
	"godspeed/internal/model/bedrock"
	"godspeed/internal/model/catalog"
	"godspeed/internal/model/gemini"
	"godspeed/internal/model/openai"
	"godspeed/internal/model/responses"
	"godspeed/internal/model/textcall"
	"godspeed/internal/model/wire"
)

// host is a provider with its endpoint.
type host struct {
	protocol catalog.Protocol
	endpoint *wire.Endpoint
	custom   bool // the address is the user's own
}

func (t *target) openHosted() (model.Model, error) {
	var find func() (host, error)
	switch t.provider {
	case azureName:
		find = t.azure
	case bedrockName:
		find = t.bedrock
	case vertexName:
		find = t.vertex
	default:
		find = t.compatible
	}
	h, err := find()
	if err != nil {
		return nil, err
	}
	known := t.known()
	info := t.describe(known, false)
	asked := info
	if t.guessed(known) && h.protocol != catalog.Anthropic && !t.claudeOnBedrock() {
		asked.MaxOutput = 0 // the server chooses: a guess could be too large for it, or cut reasoning short
	}
	m := wire.Fitting(described{t.codec(h, asked, known), info}, takes(h.protocol, known))
	if !h.custom && family(t.id) != "" || t.claudeOnBedrock() {
		return m, nil // when Claude, GPT or Gemini writes a call as text, it is quoting one
	}
	return textcall.Recovering(m), nil
}

func (t *target) claudeOnBedrock() bool {
	return t.provider == bedrockName && strings.Contains(t.id, "claude")
}

// guessed reports whether nothing is known of the model's limits.
func (t *target) guessed(known catalog.Model) bool {
	return cmp.Or(known.Window, t.Window, t.override.Window, t.override.MaxOutput) == 0
}

// described is a model with another Info than its codec has.
type described struct {
	model.Model
	info model.Info
}

func (d described) Info() model.Info { return d.info }

func (t *target) codec(h host, info model.Info, known catalog.Model) model.Model {
	onVertex := t.provider == vertexName
	switch {
	case h.protocol == catalog.Anthropic && onVertex:
		return anthropic.OnVertex(info, t.id, h.endpoint)
	case h.protocol == catalog.Anthropic:
		return anthropic.New(info, t.id, h.endpoint)
	case h.protocol == catalog.Gemini && onVertex:
		return gemini.OnVertex(info, t.id, h.endpoint)
	case h.protocol == catalog.Gemini:
		return gemini.New(info, t.id, h.endpoint)
	case h.protocol == catalog.Responses:
		return responses.New(info, t.id, h.endpoint, known.Reasons || known.Name == "")
	case h.protocol == catalog.Converse:
		return bedrock.New(info, t.id, h.endpoint)
	}
	return openai.New(info, t.id, h.endpoint, t.dialect(h.custom))
}

// compatible finds a provider that needs no more than an address and a key.
func (t *target) compatible() (host, error) {
	p, err := t.findProvider(t.provider)
	if err != nil {
		return host{}, err
	}
	prefix := strings.ToUpper(strings.ReplaceAll(p.Name, "-", "_"))
	address, urlVar := t.address(prefix+"_BASE_URL", prefix+"_API_BASE") // the second is LiteLLM's spelling
	if address == "" && p.URL == "" {
		return host{}, fmt.Errorf("%s has no address: set providers.%s.base_url in the settings, or %s_API_BASE", t.name(), p.Name, prefix)
	}
	endpoint, err := t.endpoint(cmp.Or(address, p.URL), urlVar, t.keyVar(p.KeyVar))
	if err != nil {
		return host{}, err
	}
	endpoint.KeyVar = cmp.Or(endpoint.KeyVar, "the variable that providers."+p.Name+".api_key_env names")
	h := host{p.Protocol, endpoint, endpoint.Base.String() != p.URL}
	if endpoint.Key == "" && (!h.custom || t.settings().KeyVar != "") {
		return host{}, t.needs("a key", endpoint.KeyVar)
	}
	if h.custom && h.protocol == catalog.Responses {
		h.protocol = catalog.OpenAI // few compatible servers speak anything else
	}
	h.protocol = cmp.Or(t.protocol, catalog.Protocol(t.settings().Protocol), h.protocol)
	switch base := endpoint.Base; h.protocol {
	case catalog.Anthropic:
		base.Path = strings.TrimSuffix(base.Path, "/v1")
	case catalog.Gemini:
		if base.Path = strings.TrimSuffix(base.Path, "/openai"); !strings.HasPrefix(path.Base(base.Path), "v1") {
			base.Path += "/v1beta"
		}
	}
	return h, nil
}

func (t *target) needs(what, variable string) error {
	return fmt.Errorf("%s needs %s: set %s in the environment or in ~/.godspeed/.env", t.name(), what, variable)
}

// address returns the address that the user gave, if any, and where it is set:
// in the settings, or else in the first of the variables that has a value.
func (t *target) address(variables ...string) (address, where string) {
	if address = t.settings().BaseURL; address != "" {
		return address, "providers." + t.provider + ".base_url"
	}
	where = t.firstSet(variables...)
	return t.env(where), where
}

// keyVar returns the variable that holds the key: the one that the settings
// name, or else the first of these that has a value.
func (t *target) keyVar(variables ...string) string {
	return cmp.Or(t.settings().KeyVar, t.firstSet(variables...))
}

// headers returns those of the settings.
func (t *target) headers() (http.Header, error) {
	header := http.Header{}
	for i, line := range t.settings().Headers {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || name == "" || wire.Safe(name) != name || strings.ContainsFunc(value, unicode.IsControl) {
			return nil, fmt.Errorf("providers.%s.headers: entry %d is not like \"X-Name: value\"", t.provider, i+1)
		}
		header.Set(name, value)
	}
	return header, nil
}

func (t *target) dialect(custom bool) openai.Dialect {
	var d openai.Dialect
	switch {
	case t.provider == "openai" && !custom, t.provider == azureName:
		d = openai.CompletionTokens | openai.ShortIDs
	case t.provider == "mistral":
		d = openai.ShortIDs | openai.Alternating
	case t.provider == "deepseek", t.provider == "moonshot":
		d = openai.AlwaysReasoning
	case t.provider == "openrouter" && strings.HasPrefix(t.id, "anthropic/"):
		d = openai.CacheControl
	}
	return d
}

// takes returns what a model accepts. One that is not in the catalog is offered
// all that its protocol can carry.
func takes(protocol catalog.Protocol, known catalog.Model) wire.Takes {
	unknown := known.Name == ""
	t := wire.Takes{Budget: known.Reasons || unknown, InResults: protocol != catalog.OpenAI && protocol != catalog.Gemini}
	if known.Images || unknown {
		t.Media = []string{"image/png", "image/jpeg", "image/webp"}
		if protocol != catalog.Gemini {
			t.Media = append(t.Media, "image/gif")
		}
	}
	if known.PDFs || unknown {
		t.Media = append(t.Media, wire.PDF)
	}
	return t
}

func (t *target) endpoint(address, urlVar, keyVar string) (*wire.Endpoint, error) {
	base, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%s is not a web address: write it like http://localhost:8080/v1", urlVar)
	}
	if t.mistaken(keyVar) {
		// It may be the key itself, and so is not repeated.
		return nil, fmt.Errorf("providers.%s.api_key_env must be the name of a variable, like MY_API_KEY; the key goes in that variable", t.provider)
	}
	key := t.env(keyVar)
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, fmt.Errorf("%s holds a line break or another control character: set it to the key alone", keyVar)
	}
	idle := hostedIdle
	if ip, _ := netip.ParseAddr(base.Hostname()); onThisMachine(base) || ip.IsPrivate() {
		idle = localIdle
	}
	header, err := t.headers()
	return &wire.Endpoint{Base: base, URLVar: urlVar, Key: key, KeyVar: keyVar, Idle: cmp.Or(t.IdleTimeout, idle), Header: header}, err
}

func onThisMachine(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || ip.IsLoopback()
}
