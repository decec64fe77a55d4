//go:build unix

package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"
)

func start(t *testing.T, line string) (Process, *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	t.Cleanup(func() { r.Close() })
	p, err := Start(Spec{Argv: Shell(line), Dir: t.TempDir(), Env: []string{"PATH=/usr/bin:/bin", "A=b"}, Stdout: w})
	if err != nil {
		t.Fatal(err)
	}
	return p, r
}

func TestWaitEndsWhatIsLeft(t *testing.T) {
	p, out := start(t, `sleep 1000 & cat; echo $A; exit 3`)
	if code, err := p.Wait(); code != 3 || err != nil {
		t.Fatalf("Wait() = %d, %v", code, err)
	}
	// The pipe closes only when sleep is gone.
	if got, _ := io.ReadAll(out); string(got) != "b\n" {
		t.Errorf("output %q", got)
	}
	p.Kill()
}

func TestKill(t *testing.T) {
	p, _ := start(t, `sleep 1000`)
	p.Kill()
	p.Kill()
	if code, err := p.Wait(); code != 137 || err != nil {
		t.Errorf("Wait() = %d, %v", code, err)
	}
}

func TestBadSpec(t *testing.T) {
	if _, err := Start(Spec{}); !errors.Is(err, ErrNoProgram) {
		t.Errorf("no arguments: %v", err)
	}
	if _, err := Start(Spec{Argv: []string{"no-such-program"}}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("missing program: %v", err)
	}
}
