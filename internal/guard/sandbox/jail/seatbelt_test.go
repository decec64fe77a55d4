//go:build unix

package jail

import (
	"strings"
	"testing"
)

func TestSeatbelt(t *testing.T) {
	plan := &Plan{Pins: []string{"/w/app"}, Rules: []Rule{
		{Path: "/w/app/.env", Access: Hide}, {Path: "/w/.git", Access: Read}, {Path: "/w", Access: Write},
		{Path: `/a") (allow default) ("\`, Access: Hide}, {Path: "/w/app/.env", Access: Read},
	}}
	plan.Sort()
	got, ok := strings.CutPrefix(Seatbelt(plan, "/t"), seatbeltBase)
	want := `(allow network-bind network-inbound network-outbound (subpath "/t"))
(deny file-read-data (subpath "/a\") (allow default) (\"\\"))
(deny file-write* file-link (subpath "/a\") (allow default) (\"\\"))
(allow file-read-data (subpath "/w"))
(allow file-write* file-link (subpath "/w"))
(allow file-read-data (subpath "/w/.git"))
(deny file-write* file-link (subpath "/w/.git"))
(deny file-read-data (subpath "/w/app/.env"))
(deny file-write* file-link (subpath "/w/app/.env"))
(deny file-write-unlink (literal "/w/app"))
`
	if !ok || got != want {
		t.Errorf("the profile ends:\n%s", got)
	}
	if !strings.HasPrefix(seatbeltBase, "(version 1)\n(deny default)\n") || strings.Count(seatbeltBase, "(") != strings.Count(seatbeltBase, ")") {
		t.Error("the profile's start is malformed")
	}
}
