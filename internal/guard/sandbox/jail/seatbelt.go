package jail

import (
	"fmt"
	"strings"
)

// seatbeltBase lets programs run and read, and little else. Services that would
// act for a command (launchd jobs, Apple events, the keychain, DNS) stay closed.
const seatbeltBase = `(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read)
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.logd")
  (global-name "com.apple.FSEvents")
  (global-name "com.apple.trustd.agent"))
(allow file-read*)
(deny file-read-data (regex #"^/dev/tty"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

// Seatbelt returns the macOS profile for a sorted plan. Unix sockets work only
// below temp. In a profile the last rule that matches decides.
func Seatbelt(plan *Plan, temp string) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	var b strings.Builder
	b.WriteString(seatbeltBase)
	fmt.Fprintf(&b, "(allow network-bind network-inbound network-outbound (subpath \"%s\"))\n", quote(temp))
	for _, rule := range plan.Rules {
		read, write := "allow", "deny"
		switch rule.Access {
		case Write:
			write = "allow"
		case Hide:
			read = "deny"
		}
		fmt.Fprintf(&b, "(%s file-read-data (subpath \"%s\"))\n", read, quote(rule.Path))
		fmt.Fprintf(&b, "(%s file-write* file-link (subpath \"%s\"))\n", write, quote(rule.Path))
	}
	for _, pin := range plan.Pins {
		fmt.Fprintf(&b, "(deny file-write-unlink (literal \"%s\"))\n", quote(pin))
	}
	return b.String()
}
