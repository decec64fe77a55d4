package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// Upstream returns the user's proxy settings.
func Upstream(getenv func(name string) string) httpproxy.Config {
	either := func(name string) string {
		if value := getenv(name); value != "" {
			return value
		}
		return getenv(strings.ToUpper(name))
	}
	return httpproxy.Config{HTTPProxy: either("http_proxy"), HTTPSProxy: either("https_proxy"), NoProxy: either("no_proxy")}
}

// Transport returns the way for the program itself to reach address, a host
// and port. Beyond what the proxy refuses, it refuses a private address, unless
// one of hosts names that very host. It connects only to the addresses that it
// checked, or to the user's proxy.
func (n *Network) Transport(ctx context.Context, scheme, address string, hosts []string) (*http.Transport, error) {
	host, port := split(address)
	if !wellFormed(host, port) {
		return nil, fmt.Errorf("%q is not a valid host and port", address)
	}
	upstream, err := n.Upstream.ProxyFunc()(&url.URL{Scheme: scheme, Host: address})
	if err != nil {
		return nil, err
	}
	if upstream != nil { // the name may be known only to the proxy
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, checkTimeout)
		defer cancel()
	}
	ips, err := n.resolve(ctx, host)
	if errors.Is(err, errLocal) || err != nil && upstream == nil {
		return nil, fmt.Errorf("%s: %w", host, err)
	}
	exact := slices.DeleteFunc(slices.Clone(hosts), func(entry string) bool { return strings.Contains(entry, "*") })
	if slices.ContainsFunc(ips, privateAddress) && !listed(exact, host, port) {
		return nil, fmt.Errorf("%s is on this machine or a private network. The user can allow it by adding %q to network.allow in the settings", host, address)
	}
	transport := &http.Transport{Proxy: http.ProxyURL(upstream), DialContext: n.dial, DisableKeepAlives: true, ForceAttemptHTTP2: true}
	if upstream == nil {
		checked := Network{Dial: n.Dial, Lookup: func(context.Context, string) ([]netip.Addr, error) { return ips, nil }}
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return checked.direct(ctx, address) }
	}
	return transport, nil
}

// privateAddress reports whether ip is not on the internet.
func privateAddress(ip netip.Addr) bool {
	if ip = ip.Unmap(); netip.MustParsePrefix("64:ff9b::/96").Contains(ip) { // NAT64 stands for the last four bytes
		ip, _ = netip.AddrFromSlice(ip.AsSlice()[12:])
	}
	return localAddress(ip) || ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip)
}
