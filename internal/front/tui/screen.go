package tui

import (
	"bytes"
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
)

const framesPerSecond = 120

// screen is the terminal's output. Bubble Tea moves lines into the scrollback
// in three writes: shrink the live area, insert the lines, place the cursor.
// A screen joins them into one, so that the steps between are never seen.
type screen struct {
	*os.File

	mu      sync.Mutex
	held    []byte
	holding bool
	timer   *time.Timer // bounds the wait of what is held
}

// hold keeps back all writes while on. The first write after that sends them.
func (s *screen) hold(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holding = on
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = append(s.held, p...)
	if !s.holding {
		return len(p), s.send()
	}
	if s.timer == nil {
		s.timer = time.AfterFunc(3*time.Second/framesPerSecond, s.flush)
	}
	return len(p), nil
}

// WriteString keeps io.WriteString from going straight to the file.
func (s *screen) WriteString(text string) (int, error) { return s.Write([]byte(text)) }

func (s *screen) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.send() // the next frame meets the same error, and reports it
}

func (s *screen) send() error {
	if s.timer != nil {
		s.timer.Stop()
	}
	frame := s.held
	s.held, s.timer = nil, nil
	if end := []byte(ansi.ResetModeSynchronizedOutput); bytes.Contains(frame, end) {
		frame = append(bytes.ReplaceAll(frame, end, nil), end...)
	}
	_, err := s.File.Write(frame)
	return err
}
