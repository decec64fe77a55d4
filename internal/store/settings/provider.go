package settings

import "strings"

// Provider describes a new provider of models, or changes a known one.
type Provider struct {
	BaseURL  string `key:"base_url"`
	KeyVar   string `key:"api_key_env"`
	Protocol string `key:"protocol" of:"openai=chat responses anthropic gemini"`
	// Headers are like "X-Name: value", and may be written as a mapping.
	Headers []string `key:"headers" pairs:"yes"`
}

// ProviderKeyVars returns the variables that hold the keys of Providers.
func (s *Settings) ProviderKeyVars() (names []string) {
	for _, p := range s.Providers {
		if p.KeyVar != "" {
			names = append(names, p.KeyVar)
		}
	}
	return names
}

// ProviderSecrets returns the keys and headers of Providers as NAME=value. A
// key gets a name that marks it as one, whatever its variable is called.
func (c *Config) ProviderSecrets() (pairs []string) {
	for _, p := range c.Providers {
		pairs = append(pairs, "API_KEY="+c.Getenv(p.KeyVar))
		for _, header := range p.Headers {
			name, value, _ := strings.Cut(header, ":")
			pairs = append(pairs, name+"="+strings.TrimSpace(value))
		}
	}
	return pairs
}
