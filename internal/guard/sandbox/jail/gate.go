package jail

import "sync"

// Gate decides the connections of commands at the reduced level, which share
// this machine's network. It admits only loopback ports that were opened for
// them, and the ports and sockets that one of them listens on.
type Gate struct {
	mu      sync.Mutex
	ports   map[*Worker][]uint16
	sockets map[*Worker][]string
}

// Open admits port until w's command ends.
func (g *Gate) Open(w *Worker, port uint16) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ports == nil {
		g.ports = map[*Worker][]uint16{}
	}
	g.ports[w] = append(g.ports[w], port)
}

// OpenSocket admits the Unix socket at path until w's command ends.
func (g *Gate) OpenSocket(w *Worker, path string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.sockets == nil {
		g.sockets = map[*Worker][]string{}
	}
	g.sockets[w] = append(g.sockets[w], path)
}

// Release closes what was opened for w. A nil Gate has nothing open.
func (g *Gate) Release(w *Worker) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.ports, w)
	delete(g.sockets, w)
}
