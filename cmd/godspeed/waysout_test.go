//go:build linux

package main_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"

	"godspeed/internal/model/script"
)

// always runs a line on a terminal, and remembers the one question that it takes.
func (w *world) always(line, question string) {
	w.t.Helper()
	w.model.Append(calling(sh(line)), saying("Finished."))
	w.terminal(120, 30, "--permission-mode", "auto").idle().say("go").shows(question).answer("a").shows("Finished.").idle().quit()
}

func (w *world) makeKey(name string) {
	w.t.Helper()
	w.write("~/.ssh/config", "")
	if out, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", w.path("~/.ssh/"+name)).CombinedOutput(); err != nil {
		w.t.Fatalf("%v\n%s", err, out)
	}
}

func TestHostIsAskedForOnceAndReachedThroughTheUsersProxy(t *testing.T) {
	need(t, "curl")
	w, proxy := newWorld(t), newSite(t, "the page")
	w.setenv("HTTP_PROXY="+proxy.URL, "GODEBUG=netdns=go") // Go asks no server about a name in .onion
	w.needSandbox()
	w.always("curl -s http://site.onion/first", "Let a command reach this host?")
	has(t, w.results()[0], "asked http://site.onion/first")
	results := w.play(nil, sh("curl -s http://site.onion/second"), sh("curl -s http://other.onion/"))
	has(t, results[0], "asked http://site.onion/second")
	has(t, results[1], "host:other.onion")
	equal(t, "requests", proxy.hits.Load(), 2)
}

func TestSigningIsAskedForOnce(t *testing.T) {
	need(t, "ssh-keygen")
	w := newWorld(t)
	w.needSandbox()
	w.makeKey("id")
	w.git("config", "gpg.format", "ssh")
	w.git("config", "user.signingKey", w.path("~/.ssh/id"))
	w.git("config", "commit.gpgSign", "true")
	has(t, w.play(nil, sh("git commit --allow-empty -m refused"))[0], "not allowed")
	w.always("git commit --allow-empty -m first", "Let git sign with your key?")
	has(t, w.git("cat-file", "commit", "HEAD"), "SSH SIGNATURE", "first")
	w.play(nil, sh("git commit --allow-empty -m second"))
	has(t, w.git("cat-file", "commit", "HEAD"), "SSH SIGNATURE", "second")
}

// serveSSH returns the address of an sshd that admits the key ~/.ssh/id.
func (w *world) serveSSH() net.Addr {
	w.t.Helper()
	need(w.t, "ssh", "ssh-keygen", "/usr/sbin/sshd")
	argv := []string{"/usr/sbin/sshd", "-i", "-f", w.path("~/sshd_config")}
	if os.Getuid() == 0 { // it then wants /run/sshd, so it gets a /run of its own
		if exec.Command("unshare", "-m", "true").Run() != nil {
			w.t.Skip("sshd needs the folder /run/sshd")
		}
		argv = append([]string{"unshare", "-m", "sh", "-c", `mount -t tmpfs t /run && mkdir /run/sshd && exec "$0" "$@"`}, argv...)
	}
	w.makeKey("id")
	w.makeKey("host")
	w.write("~/sshd_config", fmt.Sprintf("HostKey %[1]s/.ssh/host\nAuthorizedKeysFile %[1]s/.ssh/id.pub\nStrictModes no\nUsePAM no\nSetEnv HOME=%[1]s\n", w.home))
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.AcceptTCP(); err == nil; conn, err = l.AcceptTCP() {
			socket, _ := conn.File()
			sshd := exec.Command(argv[0], argv[1:]...)
			sshd.Stdin, sshd.Stdout, sshd.Env = socket, socket, []string{"PATH=/usr/bin:/bin"}
			_, _, _ = sshd.Run(), socket.Close(), conn.Close()
		}
	}()
	return l.Addr()
}

func TestPushIsAskedForOnce(t *testing.T) {
	w := newWorld(t)
	w.needSandbox()
	w.git("init", "-q", "--bare", w.path("~/origin"))
	w.git("remote", "add", "origin", fmt.Sprintf("ssh://%s%s", w.serveSSH(), w.path("~/origin")))
	w.git("config", "core.sshCommand", "ssh -F none -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -i "+w.path("~/.ssh/id"))
	w.always("git push -u origin main", "Run this outside the sandbox?")
	has(t, w.git("-C", w.path("~/origin"), "log", "main"), "work")

	results := w.play(nil, sh("git commit -q --allow-empty -m second"), sh("git push 2>&1 | tail -3"), sh("git push origin main:topic"),
		sh("git push --force origin main"), sh("git push origin :topic"), sh("git push origin main --receive-pack=./x"), sh("git push ../elsewhere"))
	has(t, w.git("-C", w.path("~/origin"), "log", "main"), "second")
	has(t, w.git("-C", w.path("~/origin"), "log", "topic"), "second")
	for _, result := range results[3:] {
		has(t, result, "Denied")
	}
}

func TestBackgroundServerIsOfferedOnLoopback(t *testing.T) {
	need(t, "python3")
	job, _ := json.Marshal(map[string]any{"command": "python3 -m http.server -b 127.0.0.1 0", "background": true})
	w := newWorld(t, calling(script.Call{Name: "shell", Args: string(job)}), saying("It runs."))
	w.needSandbox()
	w.useToolchains()
	s := w.terminal(160, 30, "--permission-mode", "auto").idle().say("go").shows("It runs.")
	offered := regexp.MustCompile(`(?:localhost|127\.0\.0\.1):(\d+)\b[^/]`)
	s.until("the page", func() bool {
		port := offered.FindStringSubmatch(s.all())
		if port == nil {
			return false
		}
		resp, err := http.Get("http://127.0.0.1:" + port[1] + "/README")
		if err != nil {
			return false
		}
		defer resp.Body.Close()
		page, _ := io.ReadAll(resp.Body)
		return string(page) == "A project.\n"
	}).quit()
}

func TestRewindPreviewsOnATerminal(t *testing.T) {
	w := newWorld(t)
	w.play(nil, writeFile("new", "x"))
	w.terminal(80, 24, "rewind").shows("remove  new", "Go ahead?").say("n").ends(1)
	w.wantFile("new", "x")
	w.terminal(80, 24, "rewind").shows("Go ahead?").say("y").ends(0)
	w.wantNoFile("new")
}

func TestReducedLevelSaysWhatItCannotHide(t *testing.T) {
	w := newWorld(t)
	w.needSandbox()
	run := func(line string) string {
		w.model.Append(calling(sh(line)), saying("done"))
		p := w.command("run", "task")
		// The limit belongs to the namespace that the process is started in.
		p.Path, p.Args = "/bin/sh", append([]string{"sh", "-c", `echo 0 > /proc/sys/user/max_user_namespaces && "$@" && exit; exit 77`, "sh"}, p.Args...)
		p.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		if _ = p.Run(); p.ProcessState.ExitCode() == 77 && len(w.model.Requests()) == 0 {
			t.Skipf("cannot switch off user namespaces: %s", &p.stderr)
		}
		return w.results()[0]
	}
	if run("touch made"); !w.exists("made") {
		t.Skipf("needs the reduced level: %s", w.results()[0])
	}
	w.write("api/.env", "A=1\n")
	has(t, run("touch other"), "Denied", "api/.env", "godspeed doctor")
}
