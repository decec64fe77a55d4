package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"godspeed/internal/model/catalog"
)

// Settings describes a new provider, or changes a known one.
type Settings struct {
	BaseURL  string
	KeyVar   string
	Protocol string   // a catalog.Protocol; Chat Completions for a new provider if empty
	Headers  []string // each like "X-Name: value"
}

func (t *target) settings() Settings { return t.Options.settings(t.provider) }

func (o Options) settings(provider string) Settings {
	for name, s := range o.Providers {
		if strings.EqualFold(name, provider) {
			return s
		}
	}
	return Settings{}
}

// hosted returns the built-in providers and those of the settings, sorted by name.
func (o Options) hosted() []catalog.Provider {
	all := append(catalog.Providers(),
		catalog.Provider{Name: azureName, KeyVar: o.firstSet(azureKeyVars()...)},
		catalog.Provider{Name: bedrockName, KeyVar: o.firstSet(bedrockKeyVar, awsKeyVar, "AWS_PROFILE_NAME", "AWS_PROFILE")},
		catalog.Provider{Name: vertexName, KeyVar: o.firstSet(vertexKeyVars()...)},
		catalog.Provider{Name: "litellm_proxy", Protocol: catalog.OpenAI, KeyVar: "LITELLM_PROXY_API_KEY"})
	for name := range o.Providers {
		if name = strings.ToLower(name); name != ollamaName && name != llamaCppName && !slices.ContainsFunc(all, func(p catalog.Provider) bool { return p.Name == name }) {
			all = append(all, catalog.Provider{Name: name, Protocol: catalog.OpenAI})
		}
	}
	slices.SortFunc(all, func(a, b catalog.Provider) int { return strings.Compare(a.Name, b.Name) })
	return all
}

func (o Options) findProvider(name string) (catalog.Provider, error) {
	names := []string{ollamaName, llamaCppName}
	for _, p := range o.hosted() {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return catalog.Provider{}, fmt.Errorf("unknown provider %q: set providers.%[2]s.base_url in the settings for any compatible server, or use one of %[3]s",
		name, name, strings.Join(names, ", "))
}

// mistaken reports whether what was given as a variable's name is something else, such as a key.
func (o Options) mistaken(keyVar string) bool {
	return o.env(keyVar) == "" && strings.Trim(keyVar, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != ""
}

// Hosted is a provider that is not on this machine, with the state of its key.
type Hosted struct {
	Name   string
	KeyVar string // empty if it needs no key
	KeySet bool
}

// ListHosted returns the built-in providers and those of the settings, sorted by name.
func ListHosted(o Options) []Hosted {
	var list []Hosted
	for _, p := range o.hosted() {
		keyVar := cmp.Or(o.settings(p.Name).KeyVar, p.KeyVar)
		if o.mistaken(keyVar) {
			keyVar = "(api_key_env does not name one)"
		}
		list = append(list, Hosted{p.Name, keyVar, o.env(keyVar) != ""})
	}
	return list
}

// KeyVars returns the variables that hold nothing but a built-in provider's key.
func KeyVars() []string {
	names := append(azureKeyVars(), bedrockKeyVar, "VERTEXAI_CREDENTIALS")
	for _, p := range catalog.Providers() {
		if !hasOtherUses(p.KeyVar) {
			names = append(names, p.KeyVar)
		}
	}
	return names
}

// hasOtherUses reports whether people set a provider's variable for other work.
func hasOtherUses(keyVar string) bool {
	return slices.Contains([]string{"HF_TOKEN", "SCW_SECRET_KEY", "VERCEL_API_KEY"}, keyVar)
}
