package guard

import (
	"net/http"
	"net/url"

	"godspeed/internal/guard/audit"
	"godspeed/internal/guard/policy"
	"godspeed/internal/guard/sandbox/egress"
)

// Reach is Serve for a service that runs elsewhere, at an address that the
// settings name. It records that, and returns the way there.
func (g *Guard) Reach(kind, name, address string) (*http.Transport, error) {
	err := g.Record(audit.Decision{Tool: kind, Subject: g.Secrets.Redact(name + ": " + address), Verdict: string(policy.Allow), By: "settings"})
	if err != nil {
		return nil, err
	}
	upstream := egress.Upstream(g.cfg.Settings.Getenv)
	proxy := upstream.ProxyFunc()
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = func(req *http.Request) (*url.URL, error) { return proxy(req.URL) }
	return transport, nil
}
