package main_test

import (
	"os"
	"slices"
	"testing"

	"godspeed/internal/model/script"
)

func TestReadInTheSameReplyDoesNotExcuseAnOverwrite(t *testing.T) {
	w := newWorld(t, calling(readFile("README")))
	blind := calling(readFile("README"), writeFile("README", "The agent's.\n"))
	blind.Before = func(script.Request) { _ = os.WriteFile(w.path("README"), []byte("By hand.\n"), 0o644) }
	w.model.Append(blind, saying("done"))
	w.run()
	has(t, w.results()[2], "nothing was written")
	w.wantFile("README", "By hand.\n")

	w.write("README", "By hand, again.\n")
	w.play(flags("--continue"), readFile("README"), writeFile("README", "Both.\n"))
	w.wantFile("README", "Both.\n")
}

func TestModelHearsOfMalformedCallsBeforeTheyEndTheRun(t *testing.T) {
	bad := calling(slices.Repeat([]script.Call{call("file_read")}, 4)...)
	w := newWorld(t, bad, calling(readFile("README")), saying("done"), bad, bad)
	w.run()
	has(t, w.godspeed(1, "run", "task").stderr, "8 malformed")
}
