package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"testing"
)

func TestTransportChecksWhatItHandsToAProxy(t *testing.T) {
	n := Network{Upstream: Upstream(func(name string) string { return map[string]string{"HTTP_PROXY": "proxy.test:1"}[name] })}
	if _, err := n.Transport(t.Context(), "http", "10.0.0.7:80", nil); err == nil {
		t.Error("a private address was admitted")
	}
}

func TestTransportDialsOnlyWhatItChecked(t *testing.T) {
	for _, c := range []struct {
		address, resolves, allow, dials string
	}{
		{"site.test:80", "203.0.113.7", "", "203.0.113.7:80"},
		{"site.test:80", "10.0.0.7", "", ""},
		{"site.test:80", "10.0.0.7", "*.test", ""},
		{"site.test:80", "10.0.0.7", "site.test:81", ""},
		{"site.test:80", "10.0.0.7", "site.test", "10.0.0.7:80"},
		{"site.test:80", "::ffff:192.168.0.7", "", ""},
		{"site.test:80", "64:ff9b::a00:7", "", ""},
		{"site.test:80", "100.64.0.7", "", ""},
		{"site.test:80", "fd00::7", "", ""},
		{"site.test:80", "169.254.0.7", "site.test", ""},
		{"site.test:80", "127.0.0.1", "site.test", ""},
		{"127.0.0.1:81", "", "*", ""},
		{"127.0.0.1:81", "", "localhost:81", "127.0.0.1:81"},
		{"0x7f.1:81", "203.0.113.7", "", ""},
	} {
		dialed, answer := "", c.resolves
		n := Network{
			Lookup: func(context.Context, string) ([]netip.Addr, error) {
				defer func() { answer = "10.9.9.9" }() // a second look-up would be told otherwise
				return []netip.Addr{netip.MustParseAddr(answer)}, nil
			},
			Dial: func(_ context.Context, _, address string) (net.Conn, error) {
				dialed = address
				return nil, errors.New("not connected")
			},
		}
		if transport, err := n.Transport(t.Context(), "http", c.address, []string{c.allow}); err == nil {
			_, _ = transport.DialContext(t.Context(), "tcp", c.address)
		}
		if dialed != c.dials {
			t.Errorf("%+v: dialed %q", c, dialed)
		}
	}
}
