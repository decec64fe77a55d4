package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/http/httpproxy"
)

const (
	dialTimeout = 30 * time.Second
	// raceDelay is how long one address has before the next is tried as well.
	raceDelay = 250 * time.Millisecond
	// checkTimeout bounds a look-up whose answer only the user's proxy needs.
	checkTimeout = 2 * time.Second
)

var errLocal = errors.New("the name leads to a loopback or link-local address")

// Network is the world beyond the proxy.
type Network struct {
	// Dial and Lookup are the system's when nil.
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	// Upstream holds the user's own proxy settings.
	Upstream httpproxy.Config
}

// Proxy serves the requests of one command.
type Proxy struct {
	*Network
	// Hosts are admitted at once. Ask decides any other host:port, except that
	// a local one is refused.
	Hosts []string
	Ask   func(ctx context.Context, address string) bool
	// Refused is told each host:port that was not admitted.
	Refused func(address string)
}

// ServeHTTP answers CONNECT and plain HTTP proxy requests.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host, port, scheme := normal(r.URL.Hostname()), r.URL.Port(), r.URL.Scheme
	if r.Method == http.MethodConnect {
		scheme = "https"
	}
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[scheme]
	}
	if !wellFormed(host, port) {
		http.Error(w, "sandbox: the request names no valid host and port", http.StatusBadRequest)
		return
	}
	address := net.JoinHostPort(host, port)
	if !listed(p.Hosts, host, port) && (localName(host) || !p.Ask(r.Context(), address)) {
		p.Refused(address)
		http.Error(w, "sandbox: "+address+" is not an allowed host", http.StatusForbidden)
		return
	}
	upstream, err := p.Upstream.ProxyFunc()(&url.URL{Scheme: scheme, Host: address})
	if err == nil && upstream != nil {
		err = p.check(r.Context(), host)
	}
	switch {
	case err != nil:
		fail(w, r, err)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r, address, upstream)
	default:
		p.relay(w, r, address, upstream)
	}
}

func fail(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, errLocal) {
		status = http.StatusForbidden
	}
	http.Error(w, fmt.Sprintf("sandbox: %s: %v", r.URL.Host, err), status)
}

func (p *Proxy) relay(w http.ResponseWriter, r *http.Request, address string, upstream *url.URL) {
	transport := &http.Transport{
		Proxy: http.ProxyURL(upstream), DialContext: p.dial, DisableKeepAlives: true, DisableCompression: true,
	}
	if upstream == nil {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return p.direct(ctx, address) }
	}
	relay := httputil.ReverseProxy{
		Rewrite:   func(pr *httputil.ProxyRequest) { pr.Out.URL.RawQuery = pr.In.URL.RawQuery },
		Transport: transport, FlushInterval: -1, ErrorHandler: fail, ErrorLog: log.New(io.Discard, "", 0),
	}
	relay.ServeHTTP(w, r)
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, address string, upstream *url.URL) {
	var far net.Conn
	var err error
	if upstream == nil {
		far, err = p.direct(r.Context(), address)
	} else {
		far, err = p.through(r.Context(), upstream, address)
	}
	if err != nil {
		fail(w, r, err)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	if _, err := io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	if len(early) > 0 {
		_, _ = far.Write(early)
	}
	Join(r.Context(), near, far)
}

func (n *Network) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if n.Dial != nil {
		return n.Dial(ctx, network, address)
	}
	return (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
}

// resolve returns the addresses of an admitted host, none of them local unless
// the host was admitted by a local name.
func (n *Network) resolve(ctx context.Context, host string) (ips []netip.Addr, err error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}, nil
	}
	switch {
	case host == "localhost":
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	case n.Lookup != nil:
		ips, err = n.Lookup(ctx, host)
	default:
		ips, err = net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	}
	if slices.ContainsFunc(ips, localAddress) {
		return nil, errLocal
	}
	return ips, err
}

// check refuses a name for the user's proxy that is known here to be local.
func (n *Network) check(ctx context.Context, host string) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if _, err := n.resolve(ctx, host); errors.Is(err, errLocal) {
		return err
	}
	return nil
}

// direct connects to the very addresses that were checked. The first to answer wins.
func (n *Network) direct(ctx context.Context, address string) (net.Conn, error) {
	host, port := split(address)
	ips, err := n.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	won, failed := make(chan net.Conn), make(chan error, len(ips))
	try := func(ip netip.Addr) {
		conn, err := n.dial(ctx, "tcp", net.JoinHostPort(ip.Unmap().String(), port))
		if err != nil {
			failed <- err
			return
		}
		select {
		case won <- conn:
		case <-ctx.Done():
			conn.Close()
			failed <- ctx.Err()
		}
	}
	err = errors.New("the name has no address")
	for started, failures := 0, 0; failures < len(ips); {
		if started < len(ips) {
			go try(ips[started])
			started++
		}
		select {
		case conn := <-won:
			return conn, nil
		case err = <-failed:
			failures++
		case <-time.After(raceDelay):
		}
	}
	return nil, err
}

// through opens a tunnel to address by way of the user's own proxy.
func (n *Network) through(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	port, known := map[string]string{"http": "80", "https": "443"}[proxy.Scheme]
	if !known {
		return nil, fmt.Errorf("your proxy is a %s one; only http and https proxies are supported", proxy.Scheme)
	}
	if proxy.Port() != "" {
		port = proxy.Port()
	}
	conn, err := n.dial(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), port))
	if err != nil {
		return nil, err
	}
	if proxy.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: proxy.Hostname()})
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if proxy.User != nil {
		password, _ := proxy.User.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
	if err = req.Write(conn); err == nil {
		err = readAnswer(conn, req)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// readAnswer reads the answer to CONNECT, and not a byte of the tunnel after it.
func readAnswer(conn net.Conn, req *http.Request) error {
	resp, err := http.ReadResponse(bufio.NewReader(byteReader{conn}), req) //nolint:bodyclose // the body is the tunnel
	if err == nil && resp.StatusCode != http.StatusOK {
		return fmt.Errorf("your proxy answered %d", resp.StatusCode)
	}
	return err
}

type byteReader struct{ io.Reader }

func (r byteReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }

// Join copies between two connections until both sides or ctx have ended, and closes them.
func Join(ctx context.Context, a, b net.Conn) {
	closeBoth := func() { a.Close(); b.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	pump := func(dst, src net.Conn) {
		_, err := io.Copy(dst, src)
		if half, ok := dst.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			closeBoth()
		}
	}
	done := make(chan struct{})
	go func() { pump(a, b); close(done) }()
	pump(b, a)
	<-done
}

// Forward joins each connection that l accepts to one from dial, until l is
// closed. Connections end with ctx.
func Forward(ctx context.Context, l net.Listener, dial func() (net.Conn, error)) {
	for {
		near, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			far, err := dial()
			if err != nil {
				near.Close()
				return
			}
			Join(ctx, near, far)
		}()
	}
}

// Local connects to a port of this machine's loopback.
func (n *Network) Local(ctx context.Context, port uint16) (net.Conn, error) {
	return n.direct(ctx, fmt.Sprintf("localhost:%d", port))
}
