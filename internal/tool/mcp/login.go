package mcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"godspeed/internal/store/settings"
)

// loginTimeout is how long the user has in the browser.
const loginTimeout = 10 * time.Minute

// Login has the user authorize this program with a server's issuer, and stores
// the token. open shows the user the page on which to do so.
func (h *Hub) Login(ctx context.Context, name string, open func(page string)) error {
	s, err := h.usable(name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, fmt.Errorf("no answer came within %v", loginTimeout))
	defer cancel()
	if err := s.login(ctx, open); err != nil {
		return fmt.Errorf("cannot log in to %s: %s", name, s.explain(err))
	}
	return nil
}

func (s *server) login(ctx context.Context, open func(string)) error {
	if s.Transport == settings.Stdio {
		return errors.New("it is a program on this machine, and takes its keys from env")
	}
	anonymous, err := s.newRemote()
	if err != nil {
		return err
	}
	if anonymous.ownsAuthorization() {
		return errors.New("the settings give it an Authorization header; remove that first")
	}
	f := flow{server: s, logins: s.logins(anonymous.base), open: open}
	if f.before, err = f.logins.read(); err != nil {
		return err
	}
	challenge, err := s.probe(ctx, anonymous)
	if err != nil {
		return err
	}
	if challenge == nil && f.before.Version == 0 {
		return errors.New("it has not asked for a login")
	}
	return f.authorize(ctx, slices.Concat(challenge, f.before.Challenge))
}

// probe returns what the server demands of a client without a token, or nil if it lists its tools to anyone.
func (s *server) probe(ctx context.Context, anonymous *remote) ([]string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, Patience, fmt.Errorf("it did not answer within %v", Patience))
	defer cancel()
	session, err := s.greet(ctx, anonymous.transport(), handshakeOver(s.Transport))
	if err == nil {
		defer session.Close()
		err = s.list(ctx, session)
	}
	if demand, ok := errors.AsType[*loginError](err); ok {
		return append([]string{"Bearer"}, demand.challenge...), nil
	}
	return nil, err
}

// flow is one run of OAuth's authorization code grant.
type flow struct {
	*server
	logins   *logins
	open     func(string)
	before   login
	listener net.Listener
	resource string
}

func (f *flow) authorize(ctx context.Context, challenge []string) (err error) {
	if f.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(f.OAuth.CallbackPort)); err != nil {
		return err
	}
	defer f.listener.Close()
	handler, err := auth.NewAuthorizationCodeHandler(f.config(ctx))
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, f.URL, nil)
	if err != nil {
		return err
	}
	return handler.Authorize(ctx, req, &http.Response{
		StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": challenge}, Body: http.NoBody,
	})
}

func (f *flow) config(ctx context.Context) *auth.AuthorizationCodeHandlerConfig {
	redirect := "http://" + f.listener.Addr().String() + "/callback"
	if port := f.OAuth.CallbackPort; port != 0 { // the form in which such clients are registered
		redirect = fmt.Sprintf("http://localhost:%d/callback", port)
	}
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, Client: f.logins.client, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		AuthorizationCodeFetcher: f.fetchCode, ScopeFilter: f.widen,
		NewTokenSource: func(_ context.Context, cfg *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			return oauth2.StaticTokenSource(token), f.logins.update(ctx, func(stored *login) error {
				*stored = login{
					TokenURL: cfg.Endpoint.TokenURL, AuthStyle: cfg.Endpoint.AuthStyle, ClientID: cfg.ClientID, ClientSecret: cfg.ClientSecret,
					Resource: f.resource, Scopes: cfg.Scopes, Token: *token,
				}
				return nil
			})
		},
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Godspeed", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
	}
	switch id, secret := f.OAuth.ClientID, f.OAuth.ClientSecret; {
	case strings.HasPrefix(id, "https://"):
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: id}
	case id != "" && secret != "":
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: id, ClientSecretAuth: &oauthex.ClientSecretAuth{ClientSecret: secret}}
	case id != "":
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: id}
	}
	return config
}

// widen adds the scopes that the server has asked for since the last login, and those of that login.
func (f *flow) widen(scopes []string) []string {
	demands, _ := oauthex.ParseWWWAuthenticate(f.before.Challenge) // what cannot be read asks for nothing
	for _, demand := range demands {
		scopes = slices.Concat(scopes, f.before.Scopes, strings.Fields(demand.Params["scope"]))
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// fetchCode sends the user to the issuer, and waits for the browser to come back.
func (f *flow) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err != nil || page.Scheme != "https" && page.Scheme != "http" {
		return nil, errors.New("its issuer's page is not a web address")
	}
	f.resource = page.Query().Get("resource")
	answers := make(chan url.Values, 1)
	callback := http.Server{ReadHeaderTimeout: oauthTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Query().Get("state") != page.Query().Get("state") {
			http.NotFound(w, req)
			return
		}
		fmt.Fprintln(w, "Godspeed has the answer. You can close this page.")
		select {
		case answers <- req.URL.Query():
		default:
		}
	})}
	go func() { _ = callback.Serve(f.listener) }()
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, grace) // for the page to reach the browser
		defer cancel()
		_ = callback.Shutdown(ctx)
	}()
	f.open(args.URL)
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case answer := <-answers:
		if answer.Has("error") {
			return nil, fmt.Errorf("its issuer refused: %s %s", answer.Get("error"), answer.Get("error_description"))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	}
}
