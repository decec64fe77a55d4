//go:build unix

package main_test

import "testing"

func TestMCPInTheTerminal(t *testing.T) {
	w := newWorld(t, calling(call("mcp_peer_echo", "text", "hello")), saying("It answered."))
	w.withPeer()
	w.godspeed(0, "mcp", "add", "gone", "no-such-program")
	s := w.interactive().shows("The MCP server gone failed")
	s.say("call it").shows("mcp_peer_echo", `{"text":"hello"}`).answer("y").shows("It answered.").idle()
	equal(t, "the result", w.results()[0], `got {"text":"hello"}`)
	s.say("/mcp").shows("TOKENS", "ready").quit()
}
