package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"godspeed/internal/base/proc"
)

// exitWait is how long a program that has broken off gets to exit, and so to say why.
const exitWait = time.Second

// program is a server's process.
type program struct {
	*proc.Piped
	redact  func(string) string
	exited  chan struct{}
	code    int
	reading sync.WaitGroup

	mu       sync.Mutex // guards the fields below
	tail     []byte     // the end of what it printed besides messages
	overlong bool
}

// spawn starts the server's program.
func (s *server) spawn(ctx context.Context) (sdk.Transport, way, error) {
	piped, err := s.hub.host.Serve(ctx, s.MCPServer)
	if err != nil {
		return nil, nil, err
	}
	p := &program{Piped: piped, redact: s.hub.host.Redact, exited: make(chan struct{})}
	go func() {
		p.code, _ = p.Wait()
		close(p.exited)
	}()
	messages, sink := io.Pipe()
	p.reading.Go(func() { _, _ = io.Copy(p, p.Stderr) })
	p.reading.Go(func() { sink.CloseWithError(p.sift(sink)) })
	context.AfterFunc(ctx, func() { messages.Close() })
	return &sdk.IOTransport{Reader: messages, Writer: p.Stdin, MaxLineLength: -1}, p, nil
}

// sift passes on the messages in the program's output. Many servers print other lines there too.
func (p *program) sift(messages io.Writer) error {
	lines := bufio.NewScanner(p.Stdout)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		line, to := append(bytes.Clone(bytes.TrimSpace(lines.Bytes())), '\n'), io.Writer(p)
		if bytes.Contains(line, []byte(`"jsonrpc"`)) && json.Valid(line) {
			to = messages
		}
		_, _ = to.Write(line) // with nobody listening, the program must still be able to print and exit
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.overlong = errors.Is(lines.Err(), bufio.ErrTooLong)
	return lines.Err()
}

// Write keeps the last lines of the program's log.
func (p *program) Write(data []byte) (int, error) {
	const keep = 8 << 10
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tail = append(p.tail, data...); len(p.tail) > keep {
		_, whole, _ := bytes.Cut(p.tail[len(p.tail)-keep:], []byte("\n")) // half a secret would not be known for one
		p.tail = bytes.Clone(whole)
	}
	return len(data), nil
}

func (p *program) end(ctx context.Context) error {
	p.Stdin.Close()
	left := false
	select {
	case <-p.exited:
		left = true
	case <-ctx.Done():
	case <-time.After(exitWait):
	}
	p.Kill()
	<-p.exited
	patience := time.AfterFunc(grace, p.ClosePipes) // a process that escaped may hold them
	p.reading.Wait()
	patience.Stop()
	p.ClosePipes()
	switch {
	case p.overlong:
		return fmt.Errorf("it sent a message of more than %d MiB", maxMessage>>20)
	case !left || p.code == 0:
		return nil
	}
	return fmt.Errorf("it exited with status %d%s", p.code, p.lastWords())
}

// lastWords returns the log from its last line that speaks of an error, or else its last line.
func (p *program) lastWords() string {
	log := strings.TrimSpace(p.redact(string(p.tail)))
	if log == "" {
		return ""
	}
	lines := strings.Split(log, "\n")
	from := len(lines) - 1
	for i, line := range lines {
		if strings.Contains(strings.ToLower(line), "error") && !strings.HasPrefix(line, " ") {
			from = i
		}
	}
	return ": " + strings.Join(strings.Fields(strings.Join(lines[from:], " ")), " ")
}
