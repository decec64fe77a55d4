//go:build unix

package main_test

import (
	"bufio"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

func TestTUIEndsWhenItsTerminalClosesWithoutASignal(t *testing.T) {
	w := newWorld(t)
	p := w.command()
	p.Stdout, p.Stderr = nil, nil
	// The terminal is not its controlling one, so no SIGHUP comes.
	screen, err := pty.StartWithAttrs(p.Cmd, &pty.Winsize{Cols: 80, Rows: 24}, &syscall.SysProcAttr{Setsid: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Process.Kill() })
	if _, err := bufio.NewReader(screen).ReadString('%'); err != nil { // the footer's "0% context"
		t.Fatal(err)
	}
	screen.Close()
	ended := make(chan struct{})
	go func() {
		_ = p.Wait()
		close(ended)
	}()
	await(t, "the program to end", func() bool {
		select {
		case <-ended:
			return true
		default:
			return false
		}
	})
	has(t, w.stored("audit/*.jsonl"), `"session_end"`)
}
