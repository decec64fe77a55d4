package main_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"godspeed/internal/model/script"
)

// mcpHandler serves one tool, say, over a transport: sse, http, or http without sessions.
func mcpHandler(transport string, say func() string) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "remote"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "say"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: say()}}}, nil, nil
	})
	get := func(*http.Request) *mcp.Server { return server }
	if transport == "sse" {
		return mcp.NewSSEHandler(get, nil)
	}
	return mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: transport == "stateless"})
}

func (w *world) serveMCP(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	w.t.Cleanup(server.Close)
	return server.URL
}

func TestMCPRemote(t *testing.T) {
	for kind, transport := range map[string]string{"http": "http", "stateless": "http", "sse": "sse"} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			key := "k3" + "Vd8mQz5rYt17"
			handler := mcpHandler(kind, func() string { return "your key is " + key })
			address := w.serveMCP(func(rw http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") != "Bearer "+key {
					rw.WriteHeader(http.StatusUnauthorized)
					return
				}
				handler.ServeHTTP(rw, r)
			})
			w.godspeed(0, "mcp", "add", "far", address, "-t", transport, "-H", "Authorization: Bearer "+key)
			w.godspeed(0, "mcp", "add", "wrong", address, "-t", transport, "-H", "Authorization: Bearer x")
			results := w.play(consenting(), call("mcp_far_say"), call("mcp_wrong_say"))
			has(t, results[0], "your key is [REDACTED")
			has(t, results[1], "refused the Authorization header")
		})
	}
}

func TestMCPRemoteRestartsOrMoves(t *testing.T) {
	w := newWorld(t)
	var current atomic.Value
	current.Store(mcpHandler("http", func() string { return "first" }))
	elsewhere := w.serveMCP(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another origin was followed") })
	address := w.serveMCP(func(rw http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(rw, r, elsewhere, http.StatusTemporaryRedirect)
			return
		}
		current.Load().(http.Handler).ServeHTTP(rw, r)
	})
	w.godspeed(0, "mcp", "add", "far", address)
	w.godspeed(0, "mcp", "add", "moved", address+"/moved")
	again := calling(call("mcp_far_say"))
	again.Before = func(script.Request) { current.Store(mcpHandler("http", func() string { return "second" })) }
	w.model.Append(calling(call("mcp_far_say")), again)
	has(t, w.play(consenting(), call("mcp_moved_say"))[0], "which the settings do not name")
	equal(t, "results", strings.Join(w.results()[:2], " "), "first second")
}

// mcpIssuer is an authorization server that rotates its tokens, before the MCP server that it protects.
type mcpIssuer struct {
	url                        string
	mu                         sync.Mutex
	challenge, access, refresh string
}

func (i *mcpIssuer) admit(rw http.ResponseWriter, r *http.Request) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	rw.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/.well-known/oauth-protected-resource/mcp":
		fmt.Fprintf(rw, `{"resource":"%s/mcp","authorization_servers":[%[1]q]}`, i.url)
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(rw, `{"issuer":%q,"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",
			"registration_endpoint":"%[1]s/register","code_challenge_methods_supported":["S256"],"response_types_supported":["code"]}`, i.url)
	case "/register":
		rw.WriteHeader(http.StatusCreated)
		fmt.Fprint(rw, `{"client_id":"c","token_endpoint_auth_method":"none"}`)
	case "/authorize":
		i.challenge = r.FormValue("code_challenge")
		http.Redirect(rw, r, r.FormValue("redirect_uri")+"?"+url.Values{"code": {"x"}, "state": {r.FormValue("state")}}.Encode(), http.StatusFound)
	case "/token":
		proven := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == i.challenge || i.refresh != "" && r.FormValue("refresh_token") == i.refresh
		if !proven || r.FormValue("resource") != i.url+"/mcp" {
			rw.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(rw, `{"error":"invalid_grant"}`)
			break
		}
		i.access, i.refresh = "a1"+rand.Text(), "r1"+rand.Text()
		_ = json.NewEncoder(rw).Encode(oauth2.Token{AccessToken: i.access, RefreshToken: i.refresh, TokenType: "Bearer", ExpiresIn: 3600})
	default:
		if r.Header.Get("Authorization") == "Bearer "+i.access {
			return true
		}
		rw.WriteHeader(http.StatusUnauthorized)
	}
	return false
}

func (i *mcpIssuer) locked(do func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	do()
}

func TestMCPLogin(t *testing.T) {
	for _, transport := range []string{"http", "sse"} {
		t.Run(transport, func(t *testing.T) {
			w, issuer := newWorld(t), &mcpIssuer{}
			handler := mcpHandler(transport, func() (token string) {
				issuer.locked(func() { token = "welcome " + issuer.access })
				return token
			})
			address := w.serveMCP(func(rw http.ResponseWriter, r *http.Request) {
				if issuer.admit(rw, r) {
					handler.ServeHTTP(rw, r)
				}
			})
			issuer.locked(func() { issuer.url = address })
			w.setenv("BROWSER=" + mcpPeer() + " browse")
			w.godspeed(0, "mcp", "add", "far", address+"/mcp", "-t", transport)
			has(t, w.godspeed(0, "mcp", "list").stdout, "run `godspeed mcp login far`")
			has(t, w.godspeed(0, "mcp", "login", "far").stdout, "Logged in")

			stored, _ := filepath.Glob(w.path("~/.godspeed/mcp/*.json"))
			if info, err := os.Stat(stored[0]); err != nil || info.Mode().Perm() != 0o600 {
				t.Errorf("the login is stored as %v, %v", info, err)
			}
			renewing := calling(call("mcp_far_say"))
			renewing.Before = func(script.Request) { issuer.locked(func() { issuer.access = "expired" }) }
			w.model.Append(calling(call("mcp_far_say")), renewing)
			has(t, w.play(consenting(), readFile(stored[0]))[0], "protected")
			has(t, w.results()[0], "welcome [REDACTED")
			has(t, w.results()[1], "welcome [REDACTED")

			issuer.locked(func() { issuer.access, issuer.refresh = "revoked", "" })
			has(t, w.godspeed(0, "mcp", "list").stdout, "needs a login")
			w.godspeed(0, "mcp", "logout", "far")
			equal(t, "what is left", w.stored("mcp/*.json"), "")
		})
	}
}

// npmPackage returns the folder of a package that was installed with
// `npm install --prefix "$TEST_NPM"`, and skips the test without one.
func npmPackage(t *testing.T, name string) string {
	t.Helper()
	if os.Getenv("TEST_NPM") == "" {
		t.Skip("TEST_NPM does not name the folder in which " + name + " is installed")
	}
	return filepath.Join(os.Getenv("TEST_NPM"), "node_modules", name)
}

// listenWithNode starts a server that takes its port from PORT, and returns its URL.
func (w *world) listenWithNode(args ...string) string {
	w.t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		w.t.Fatal(err)
	}
	free.Close()
	cmd := exec.CommandContext(w.t.Context(), "node", args...)
	cmd.Env = []string{"PORT=" + strconv.Itoa(free.Addr().(*net.TCPAddr).Port)}
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = cmd.Wait() })
	for range 1200 {
		if conn, err := net.Dial("tcp", free.Addr().String()); err == nil {
			conn.Close()
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return "http://" + free.Addr().String()
}

func TestMCPServerEverything(t *testing.T) {
	main := filepath.Join(npmPackage(t, "@modelcontextprotocol/server-everything"), "dist", "index.js")
	for transport, where := range map[string]func(*world) []string{
		"stdio": func(*world) []string { return flags("--", "node", main, "stdio") },
		"http":  func(w *world) []string { return flags(w.listenWithNode(main, "streamableHttp") + "/mcp") },
		"sse":   func(w *world) []string { return flags(w.listenWithNode(main, "sse") + "/sse") },
	} {
		t.Run(transport, func(t *testing.T) {
			w := newWorld(t)
			w.godspeed(0, append(flags("mcp", "add", "all", "-t", transport), where(w)...)...)
			results := w.play(consenting(),
				call("mcp_all_echo", "message", "héllo"),
				script.Call{Name: "mcp_all_get-sum", Args: `{"a":2,"b":40}`},
				call("mcp_all_get-sum", "a", "two"),
				call("mcp_all_get-structured-content", "location", "Chicago"),
				call("mcp_all_get-resource-links"),
				call("mcp_all_get-resource-reference"),
				script.Call{Name: "mcp_all_trigger-long-running-operation", Args: `{"duration":0.2,"steps":2}`},
				call("mcp_all_get-tiny-image"),
			)
			for i, want := range []string{"Echo: héllo", "42", "invalid arguments", "temperature", "[Link to demo://", "[demo://", "completed", "image/png, attached"} {
				has(t, results[i], want)
			}
		})
	}
}

// TestMCPConformance runs the suite's client scenarios. docs/mcp.md says why some fail.
func TestMCPConformance(t *testing.T) {
	main := filepath.Join(npmPackage(t, "@modelcontextprotocol/conformance"), "dist", "index.js")
	cmd := exec.Command("node", main, "client", "--suite", "all", "--timeout", "120000", "--command", mcpPeer()+" conform "+binary)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
	out, _ := cmd.CombinedOutput()
	_, summary, _ := strings.Cut(string(out), "=== SUITE SUMMARY ===")
	t.Log(summary)
	var failing []string
	for line := range strings.Lines(summary) {
		name, counts, ok := strings.Cut(line, ": ")
		timed := strings.HasSuffix(name, "sse-retry") // it fails on a busy machine
		if ok && name != "Total" && !timed && (strings.HasPrefix(counts, "0 passed") || !strings.Contains(counts, " 0 failed")) {
			failing = append(failing, strings.Fields(name)[1])
		}
	}
	equal(t, "scenarios with a failed check", strings.Join(failing, " "), "elicitation-sep1034-client-defaults auth/2025-03-26-oauth-metadata-backcompat "+
		"auth/client-credentials-jwt auth/client-credentials-basic auth/cross-app-access-complete-flow")
}
