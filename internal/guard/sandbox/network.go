package sandbox

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"

	"godspeed/internal/guard/sandbox/egress"
	"godspeed/internal/guard/sandbox/jail"
)

// connect gives a confined command its proxy and its ports.
func (p *Process) connect(env *environment, c *jail.Command) {
	proxy := fmt.Sprintf("http://127.0.0.1:%d", p.slot.port)
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", brokerVar} {
		env.set(name, proxy)
	}
	env.add([]string{"NO_PROXY=localhost,127.0.0.1,::1,0.0.0.0", "no_proxy=localhost,127.0.0.1,::1,0.0.0.0"})
	forwards := egress.Forwards(p.opts.Hosts)
	if gate, worker := p.s.gate, p.slot.worker; gate != nil {
		for _, port := range append(forwards, p.slot.port) {
			gate.Open(worker, port)
		}
		for _, path := range p.layout.write {
			gate.OpenSocket(worker, path)
		}
		p.atEnd(func() { gate.Release(worker) })
	}
	if p.hub == nil {
		return
	}
	for _, port := range forwards {
		p.atEnd(p.s.forward(p.hub, port))
	}
	if p.opts.Background {
		offered := map[uint16]func(){}
		c.Ports = func(ports []uint16) { p.offer(offered, ports) }
		p.atEnd(func() { p.offer(offered, nil) })
	}
}

// serve answers a request to the command's proxy.
func (p *Process) serve(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	if r.Method != http.MethodConnect {
		defer context.AfterFunc(r.Context(), cancel)()
	}
	r = r.WithContext(ctx)
	if r.URL.Host == "" && r.URL.Path == signPath {
		p.serveSign(w, r)
		return
	}
	proxy := egress.Proxy{
		Network: p.s.network, Hosts: p.opts.Hosts, Refused: p.refuse,
		Ask: func(_ context.Context, address string) bool { return p.ask(Need{NeedHost, address}) },
	}
	proxy.ServeHTTP(w, r)
}

func (p *Process) ask(need Need) bool {
	return p.s.cfg.Allow != nil && p.s.cfg.Allow(p.ctx, need)
}

// refuse remembers a host, or NeedSign, for Explain.
func (p *Process) refuse(what string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.refused) < maxNamed && !slices.Contains(p.refused, what) {
		p.refused = append(p.refused, what)
	}
}

// forward carries a port of the sandbox's loopback to the machine's.
type forward struct {
	users int
	stop  func()
}

// forward keeps port forwarded until every command that asked has called done.
func (s *Sandbox) forward(hub *jail.Hub, port uint16) (done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.forwards[port]
	if f == nil {
		f = &forward{}
		s.forwards[port] = f
		// If a background job has the port, commands reach that job.
		f.stop, _ = bridge(port, hub.Listen, func(ctx context.Context) (net.Conn, error) { return s.network.Local(ctx, port) })
	}
	f.users++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if f.users--; f.users == 0 {
			f.stop()
			delete(s.forwards, port)
		}
	}
}

// offer makes the ports that a background job listens on, and only those,
// answer on the machine's loopback.
func (p *Process) offer(offered map[uint16]func(), ports []uint16) {
	for port, stop := range offered {
		if !slices.Contains(ports, port) {
			stop()
			delete(offered, port)
		}
	}
	listen := func(address string) (net.Listener, error) { return net.Listen("tcp", address) }
	for _, port := range ports {
		if offered[port] != nil {
			continue
		}
		var err error
		offered[port], err = bridge(port, listen, func(context.Context) (net.Conn, error) {
			if conn, err := p.hub.Dial(fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
				return conn, nil
			}
			return p.hub.Dial(fmt.Sprintf("[::1]:%d", port))
		})
		if err != nil {
			p.s.cfg.Notice(fmt.Sprintf("A background job listens on port %d, which cannot be offered on this machine: %v.", port, err))
		} else {
			p.s.cfg.Notice(fmt.Sprintf("A background job's port is open on this machine at localhost:%d.", port))
		}
	}
}

// bridge listens on a loopback port, over IPv6 too if it can, and joins each
// connection to one from dial. stop may be called even after an error.
func bridge(port uint16, listen func(string) (net.Listener, error), dial func(context.Context) (net.Conn, error)) (stop func(), err error) {
	first, err := listen(fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return func() {}, err
	}
	listeners := []net.Listener{first}
	if second, err := listen(fmt.Sprintf("[::1]:%d", port)); err == nil {
		listeners = append(listeners, second)
	}
	ctx, cancel := context.WithCancel(context.Background())
	for _, l := range listeners {
		go egress.Forward(ctx, l, func() (net.Conn, error) { return dial(ctx) })
	}
	return func() {
		cancel()
		for _, l := range listeners {
			l.Close()
		}
	}, nil
}
