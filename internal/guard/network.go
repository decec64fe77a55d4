package guard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"godspeed/internal/base/secret"
	"godspeed/internal/guard/policy"
	"godspeed/internal/guard/sandbox/egress"
	"godspeed/internal/tool"
)

const (
	maxRedirects = 10
	// requestTimeout bounds each request with its body. A question between two does not count.
	requestTimeout = 15 * time.Second
)

func (h *host) Fetch(req *http.Request) (*http.Response, error) {
	address, err := tool.Address(req.URL)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(h.ticket.action.Effects.Hosts, address) {
		return nil, fmt.Errorf("the action did not declare %s", address)
	}
	if h.holdsSecret(req.URL) {
		return nil, errors.New("the URL holds a secret or a [REDACTED:…] placeholder, so it was not fetched")
	}
	client := http.Client{Transport: gate{h.ticket.guard}, CheckRedirect: h.redirect}
	resp, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return resp, err
}

func (h *host) holdsSecret(u *url.URL) bool {
	forms := []string{u.String(), u.Path}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		decoded, err := url.PathUnescape(pair)
		if err == nil {
			forms = append(forms, decoded)
		}
	}
	return slices.ContainsFunc(forms, func(s string) bool { return secret.HasPlaceholder(s) || h.Redact(s) != s })
}

// redirect judges the next URL as if the tool had been called with it. Consent
// to a host holds for all of its pages that no rule denies.
func (h *host) redirect(req *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	req.Header.Del("Referer")
	address, err := tool.Address(req.URL)
	if err != nil {
		return fmt.Errorf("the redirect was not followed: %w", err)
	}
	hop, g := *h.ticket, h.ticket.guard
	called, err := hop.scope.Tools.Lookup(hop.Tool)
	if err != nil {
		return err
	}
	hop.action = &tool.Action{Subject: req.URL.String(), Effects: tool.Effects{Hosts: []string{address}}}
	hop.Subject = h.Redact(hop.action.Subject)
	hop.Decision = g.Policy.Decide(policy.Request{Tool: called.Spec(), Subject: hop.action.Subject, Effects: hop.action.Effects})
	if hop.Decision.Verdict != policy.Deny && slices.ContainsFunc(via, func(r *http.Request) bool { return r.URL.Host == req.URL.Host }) {
		return nil
	}
	answer := hop.consent(h.ctx, nil)
	if err := hop.recordIntent(answer); err != nil {
		return err
	}
	if !answer.Yes {
		return fmt.Errorf("the redirect to %s was denied: %s", hop.Subject, answer.Reason)
	}
	return nil
}

// gate is a transport that checks where each request leads.
type gate struct{ *Guard }

func (g gate) RoundTrip(req *http.Request) (*http.Response, error) {
	address, err := tool.Address(req.URL)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(req.Context(), requestTimeout, fmt.Errorf("%s took more than %v", address, requestTimeout))
	network := egress.Network{Upstream: egress.Upstream(g.cfg.Settings.Getenv)}
	transport, err := network.Transport(ctx, req.URL.Scheme, address, g.Policy.Openings().Hosts)
	if err != nil {
		cancel()
		return nil, err
	}
	resp, err := transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	resp.Body = timedBody{resp.Body, cancel}
	return resp, nil
}

// timedBody is a response's body that ends its time limit when it is closed.
type timedBody struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b timedBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
