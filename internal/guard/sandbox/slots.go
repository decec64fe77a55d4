package sandbox

import (
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync/atomic"

	"godspeed/internal/guard/sandbox/jail"
)

// maxIdle is how many workers wait for a command.
const maxIdle = 4

// slot is a worker and, if it confines, the proxy that its commands are sent to.
// A port for each tells whose request has come.
type slot struct {
	worker  *jail.Worker
	proxy   *http.Server
	port    uint16
	current atomic.Pointer[Process]
}

func (sl *slot) confines() bool { return sl.proxy != nil }

func (sl *slot) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if p := sl.current.Load(); p != nil {
		p.serve(w, r)
	} else {
		http.Error(w, "sandbox: the command has ended", http.StatusForbidden)
	}
}

func (sl *slot) close() {
	sl.worker.Close()
	if sl.confines() {
		sl.proxy.Close()
	}
}

func (s *Sandbox) newSlot(confines bool) (*slot, error) {
	sl := &slot{}
	var err error
	listen := func(address string) (net.Listener, error) { return net.Listen("tcp", address) }
	switch {
	case confines && s.hub != nil:
		sl.worker, err = s.hub.Worker()
		listen = s.hub.Listen
	case confines:
		sl.worker, err = jail.NewWorker(s.gate, s.site.scratch)
	default:
		sl.worker, err = jail.NewWorker(nil, "")
	}
	if err != nil || !confines {
		return sl, err
	}
	l, err := listen("127.0.0.1:0")
	if err != nil {
		sl.close()
		return nil, err
	}
	sl.port = uint16(l.Addr().(*net.TCPAddr).Port)
	sl.proxy = &http.Server{Handler: sl, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = sl.proxy.Serve(l) }()
	return sl, nil
}

// acquire gives p a slot, and counts it as running until release.
func (s *Sandbox) acquire(p *Process) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errClosed
	}
	if p.confined && s.site.namespaces && (s.hub == nil || s.outdated && !s.confining()) {
		s.stopHelpers((*slot).confines)
		if err := s.startHub(); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(s.idle, func(sl *slot) bool { return sl.confines() == p.confined }); i >= 0 {
		p.slot = s.idle[i]
		s.idle = slices.Delete(s.idle, i, i+1)
	} else if p.slot, err = s.newSlot(p.confined); err != nil {
		s.outdated = true
		return err
	}
	if p.confined {
		p.hub, p.caches = s.hub, *s.site.caches
	}
	s.running[p] = true
	return nil
}

func (s *Sandbox) release(p *Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, p)
	p.slot.current.Store(nil)
	// An overlay does not notice all changes to the folder under it.
	s.outdated = s.outdated || p.opts.Profile == Outside || p.slot.worker.Broken()
	if s.closed || p.slot.worker.Broken() || len(s.idle) >= maxIdle {
		p.slot.close()
	} else {
		s.idle = slices.Insert(s.idle, 0, p.slot)
	}
}

func (s *Sandbox) confining() bool {
	for p := range s.running {
		if p.confined {
			return true
		}
	}
	return false
}

func (s *Sandbox) startHub() error {
	overlays := s.site.caches.overlays()
	hub, ok, err := jail.NewHub(overlays, s.site.scratch)
	if err != nil {
		return err
	}
	var mounted []jail.Overlay
	for i, o := range overlays {
		if ok[i] {
			mounted = append(mounted, o)
		}
	}
	s.site.caches.use(mounted)
	s.hub, s.outdated = hub, false
	return nil
}

// stopHelpers ends the hub and the chosen idle workers.
func (s *Sandbox) stopHelpers(chosen func(*slot) bool) {
	s.idle = slices.DeleteFunc(s.idle, func(sl *slot) bool {
		if !chosen(sl) {
			return false
		}
		sl.close()
		return true
	})
	if s.hub != nil {
		s.hub.Close()
		s.hub = nil
	}
}
