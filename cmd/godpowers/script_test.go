package main

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// setting KEY VALUE sets a line of STATE.md's frontmatter.
func setting(ts *testscript.TestScript, _ bool, args []string) {
	state := regexp.MustCompile(`(?m)^`+args[0]+`:.*\n`).ReplaceAllString(ts.ReadFile(".godpowers/STATE.md"), "")
	state = strings.Replace(state, "---\n", "---\n"+args[0]+": "+args[1]+"\n", 1)
	ts.Check(os.WriteFile(ts.MkAbs(".godpowers/STATE.md"), []byte(state), 0o644))
}

// hook EVENT SESSION [COMMAND] calls a hook as a host does.
func hook(ts *testscript.TestScript, _ bool, args []string) {
	in := map[string]any{"session_id": args[1], "cwd": ts.MkAbs("."), "stop_hook_active": ts.Getenv("ACTIVE") != ""}
	if len(args) > 2 {
		in["tool_name"], in["tool_input"] = "Bash", map[string]string{"command": args[2]}
	}
	data, err := json.Marshal(in)
	ts.Check(err)
	ts.Check(ts.Exec("sh", "-c", `printf %s "$1" | godpowers hook "$2"`, "sh", string(data), args[0]))
}

// blocked asserts that both the stop gate and the ship gate refuse.
func blocked(ts *testscript.TestScript, _ bool, _ []string) {
	for _, gate := range []string{"stop", "ship"} {
		ts.Check(ts.Exec("sh", "-c", `godpowers gate `+gate+`; test $? = 1`))
	}
}
