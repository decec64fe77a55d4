package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"godspeed/internal/store/settings"
)

// remote carries requests to one server, with its headers and token, and to no other place.
type remote struct {
	server *server
	origin string
	base   *http.Transport
	logins *logins // nil to send no token
}

// loginError says that the server wants a token, or a better one.
type loginError struct {
	server    string
	challenge []string // its WWW-Authenticate headers
}

func (e *loginError) Error() string {
	return fmt.Sprintf("it needs a login: run `godspeed mcp login %s`", e.server)
}

func originOf(u *url.URL) string { return u.Scheme + "://" + strings.ToLower(u.Host) }

func (s *server) newRemote() (*remote, error) {
	u, err := url.Parse(s.URL)
	if err != nil {
		return nil, errors.New("its url is not valid")
	}
	r := &remote{server: s, origin: originOf(u)}
	r.base, err = s.hub.host.Reach(s.MCPServer, r.origin)
	return r, err
}

// dial returns the transport to a remote server.
func (s *server) dial(context.Context) (sdk.Transport, way, error) {
	r, err := s.newRemote()
	if err != nil {
		return nil, nil, err
	}
	r.logins = s.logins(r.base)
	return r.transport(), r, nil
}

func (r *remote) transport() sdk.Transport {
	client := &http.Client{Transport: r}
	if r.server.Transport == settings.SSE {
		return &sdk.SSEClientTransport{Endpoint: r.server.URL, HTTPClient: client, MaxEventSize: maxMessage}
	}
	return &sdk.StreamableClientTransport{Endpoint: r.server.URL, HTTPClient: client, MaxEventSize: maxMessage}
}

func (r *remote) end(context.Context) error {
	r.base.CloseIdleConnections()
	return nil
}

// RoundTrip sends a request, and once more with a renewed token if the server refuses the one it had.
func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	if to := originOf(req.URL); to != r.origin {
		return nil, fmt.Errorf("it leads to %s, which the settings do not name", to)
	}
	token, err := r.logins.token(req.Context(), "")
	if err != nil {
		return nil, err
	}
	resp, err := r.send(req, token)
	if err == nil && resp.StatusCode == http.StatusUnauthorized && token != "" {
		resp, err = r.resend(req, resp, token)
	}
	if err != nil {
		return nil, err
	}
	challenge := resp.Header.Values("WWW-Authenticate")
	narrow := resp.StatusCode == http.StatusForbidden && strings.Contains(strings.Join(challenge, ","), "insufficient_scope")
	if resp.StatusCode != http.StatusUnauthorized && !narrow {
		return resp, nil
	}
	resp.Body.Close()
	if r.ownsAuthorization() {
		return nil, errors.New("it refused the Authorization header that the settings give it")
	}
	return nil, errors.Join(&loginError{r.server.Name, challenge}, r.logins.note(req.Context(), challenge))
}

// resend repeats a request with a renewed token. Without one, it returns the refusal.
func (r *remote) resend(req *http.Request, refusal *http.Response, refused string) (*http.Response, error) {
	token, err := r.logins.token(req.Context(), refused)
	if err == nil && token == "" {
		return refusal, nil
	}
	refusal.Body.Close()
	if req = req.Clone(req.Context()); err == nil && req.GetBody != nil {
		req.Body, err = req.GetBody()
	}
	if err != nil {
		return nil, err
	}
	return r.send(req, token)
}

func (r *remote) ownsAuthorization() bool {
	for name := range r.server.Headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	return false
}

func (r *remote) send(req *http.Request, token string) (*http.Response, error) {
	req = req.Clone(req.Context())
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for name, value := range r.server.Headers {
		req.Header.Set(name, value)
	}
	resp, err := r.base.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	// The library bounds each event of a stream, and no other body.
	if resp.StatusCode >= 300 || !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessage)
	}
	return resp, nil
}

// hideURL removes from a message the parts of the server's URL that are long enough to hold a key.
func (s *server) hideURL(message string) string {
	const shortest = 12
	u, err := url.Parse(s.URL)
	if err != nil {
		return message
	}
	for _, part := range []string{u.RawQuery, strings.Trim(u.EscapedPath(), "/"), u.User.Username()} {
		if len(part) >= shortest {
			message = strings.ReplaceAll(message, part, "…")
		}
	}
	return message
}

// secretsOf returns, as NAME=value, all that may be secret in a server's settings.
func secretsOf(s settings.MCPServer) []string {
	pairs := []string{"URL=" + s.URL, "CLIENT_SECRET=" + s.OAuth.ClientSecret}
	for name, value := range s.Env {
		pairs = append(pairs, name+"="+value)
	}
	for name, value := range s.Headers {
		if strings.EqualFold(name, "Cookie") {
			name = "TOKEN"
		}
		pairs = append(pairs, name+"="+value)
	}
	for i, arg := range s.Args {
		if pairs = append(pairs, strings.TrimLeft(arg, "-"), "ARGUMENT="+arg); i > 0 && strings.HasPrefix(s.Args[i-1], "--") {
			pairs = append(pairs, s.Args[i-1][2:]+"="+arg)
		}
	}
	if u, err := url.Parse(s.URL); err == nil {
		for name := range u.Query() {
			pairs = append(pairs, name+"="+u.Query().Get(name))
		}
	}
	return pairs
}
