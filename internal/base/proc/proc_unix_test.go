//go:build unix

package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

func start(t *testing.T, line string) (Child, *os.File) {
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

func TestStop(t *testing.T) {
	for line, c := range map[string]struct {
		grace time.Duration
		want  string
	}{
		// The leader goes at once, and its child still has time to tidy up.
		`(trap 'sleep 0.1; echo tidied; exit' TERM; echo; while :; do sleep 0.01; done) & wait`: {5 * time.Second, "tidied\n"},
		`trap '' TERM; echo; sleep 1000`: {50 * time.Millisecond, ""},
	} {
		p, out := start(t, line)
		if _, err := out.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		p.Stop(c.grace)
		_, err := p.Wait()
		if got, _ := io.ReadAll(out); err != nil || !p.Signaled() || string(got) != c.want {
			t.Errorf("%s: output %q, signaled %t, %v", line, got, p.Signaled(), err)
		}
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
