//go:build linux

package mention

import (
	"bufio"
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

func display(t *testing.T, wayland, x11 string) {
	t.Helper()
	t.Setenv("WSL_DISTRO_NAME", "")
	t.Setenv("WAYLAND_DISPLAY", wayland)
	t.Setenv("DISPLAY", x11)
}

func TestTheMissingProgramIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for want, displays := range map[string][2]string{"install wl-paste": {"none", ""}, "install xclip": {"", "none"}, "no display": {}} {
		display(t, displays[0], displays[1])
		if _, err := ClipboardImage(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestClipboardUnderX(t *testing.T) {
	for _, program := range []string{"Xvfb", "xclip"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs " + program)
		}
	}
	start := func(cmd *exec.Cmd) {
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	}
	server := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset")
	out, _ := server.StdoutPipe()
	start(server)
	number, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Skip("Xvfb does not start here")
	}
	display(t, "", ":"+strings.TrimSpace(number))
	if _, err := ClipboardImage(t.Context()); !errors.Is(err, ErrNoImage) {
		t.Errorf("an empty clipboard gives %v", err)
	}
	owner := exec.Command("xclip", "-quiet", "-selection", "clipboard", "-t", "image/png")
	owner.Stdin = strings.NewReader(picture(t))
	start(owner)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		image, err := ClipboardImage(t.Context())
		if err == nil && image.Type == "image/png" && string(image.Data) == picture(t) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("got %q, %v", image.Data, err)
		}
	}
}
