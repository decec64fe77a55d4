package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
)

// world is a network in which every public address is one of two test servers.
type world struct {
	Network
	mu     sync.Mutex
	dialed []string
}

func newWorld(t *testing.T) *world {
	page := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "page ", r.Host, r.URL.RequestURI()) })
	plain, secure := httptest.NewServer(page), httptest.NewTLSServer(page)
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	w := &world{}
	w.Lookup = func(_ context.Context, host string) (ips []netip.Addr, _ error) {
		names := map[string]string{
			"loop.test": "127.0.0.1", "link.test": "169.254.0.9", "mapped.test": "::ffff:127.0.0.1", "zero.test": "0.0.0.0",
			"mixed.test": "192.0.2.1 ::1", "slow.test": "192.0.2.9 192.0.2.1",
		}
		for text := range strings.FieldsSeq(names[host]) {
			ips = append(ips, netip.MustParseAddr(text))
		}
		if ips == nil {
			ips = []netip.Addr{netip.MustParseAddr("192.0.2.1")}
		}
		return ips, nil
	}
	w.Dial = func(ctx context.Context, _, address string) (net.Conn, error) {
		w.mu.Lock()
		w.dialed = append(w.dialed, address)
		w.mu.Unlock()
		switch address {
		case "192.0.2.1:80":
			return net.Dial("tcp", plain.Listener.Addr().String())
		case "192.0.2.1:443":
			return net.Dial("tcp", secure.Listener.Addr().String())
		case "192.0.2.9:80":
			<-ctx.Done()
		}
		return nil, errors.New("no route")
	}
	return w
}

func serve(t *testing.T, n *Network, hosts ...string) *httptest.Server {
	server := httptest.NewServer(&Proxy{
		Network: n, Hosts: hosts, Refused: func(string) {},
		Ask: func(_ context.Context, address string) bool { return !strings.HasPrefix(address, "no.") },
	})
	t.Cleanup(server.Close)
	return server
}

func get(proxy *httptest.Server, target string) string {
	through, _ := url.Parse(proxy.URL)
	client := http.Client{Transport: &http.Transport{
		Proxy: http.ProxyURL(through), DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}}
	resp, err := client.Get(target)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return resp.Status + " " + string(body)
}

func TestAdmitted(t *testing.T) {
	proxy := serve(t, &newWorld(t).Network)
	for target, want := range map[string]string{
		"http://a.test/x?a=1;b": "page a.test/x?a=1;b", "https://A.test./x": "page A.test./x", "http://slow.test/": "page",
		"http://no.test/": "Forbidden", "https://no.test/": "Forbidden", "http://0x7f.1/": "Bad Request", "http://a.test:81/": "no route",
	} {
		if got := get(proxy, target); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
}

func TestNoWayToLocalAddresses(t *testing.T) {
	w := newWorld(t)
	proxy := serve(t, &w.Network, "*")
	for host := range strings.FieldsSeq("loop.test link.test mapped.test zero.test mixed.test localhost 127.0.0.2 [::1] 169.254.0.9 [fe80::9]") {
		for _, scheme := range []string{"http://", "https://"} {
			if got := get(proxy, scheme+host); !strings.Contains(got, "Forbidden") {
				t.Errorf("%s%s: %s", scheme, host, got)
			}
		}
	}
	if len(w.dialed) > 0 {
		t.Errorf("dialed %v", w.dialed)
	}
}

func TestUsersOwnProxy(t *testing.T) {
	var seen []string
	inner := serve(t, &newWorld(t).Network).Config.Handler
	theirs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen = append(seen, r.Method+" "+r.Host+" "+r.Header.Get("Proxy-Authorization"))
		inner.ServeHTTP(w, r)
	}))
	defer theirs.Close()
	w := newWorld(t)
	direct := w.Dial
	w.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address == "proxy.test:3128" {
			return net.Dial("tcp", theirs.Listener.Addr().String())
		}
		return direct(ctx, network, address)
	}
	w.Upstream.HTTPProxy, w.Upstream.HTTPSProxy, w.Upstream.NoProxy = "u:p@proxy.test:3128", "http://u:p@proxy.test:3128", "inner.test"
	proxy := serve(t, &w.Network)
	for _, target := range []string{"http://a.test", "https://a.test", "https://inner.test"} {
		if got := get(proxy, target); !strings.Contains(got, "page") {
			t.Errorf("%s: %s", target, got)
		}
	}
	get(proxy, "https://loop.test")
	if got := strings.Join(seen, ", "); got != "GET a.test Basic dTpw, CONNECT a.test:443 Basic dTpw" {
		t.Errorf("the user's proxy saw %s", got)
	}
}

func TestListed(t *testing.T) {
	entries := []string{"A.test", "b.test:443", "*.c.test", "localhost:5432"}
	for address, want := range map[string]bool{
		"a.test:1": true, "x.a.test:1": false, "b.test:443": true, "b.test:80": false, "x.y.c.test:1": true, "c.test:1": false,
		"xc.test:1": false, "127.0.0.1:5432": true, "localhost:5433": false,
	} {
		if host, port := split(address); listed(entries, host, port) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}
