package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"

	"godspeed/internal/model/script"
)

// conform does what a user would: add the server, run a task in which the model
// calls its tool, and log in whenever the program says so, three times at most.
func conform(godspeed, url string) error {
	home, err := os.MkdirTemp("", "conform-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	model := script.Start()
	defer model.Close()
	run := func(args ...string) (string, error) {
		var out bytes.Buffer
		cmd := exec.Command(godspeed, args...)
		cmd.Dir, cmd.Stderr = home, io.MultiWriter(&out, os.Stderr)
		cmd.Env = []string{
			"HOME=" + home, "PATH=" + os.Getenv("PATH"), "BROWSER=" + os.Args[0] + " browse",
			"GODSPEED_MODEL=openai/fake", "OPENAI_BASE_URL=" + model.URL + "/v1", "OPENAI_API_KEY=dummy",
		}
		err := cmd.Run()
		return out.String(), err
	}

	scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	var client struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &client)
	if scenario == "auth/basic-cimd" { // the name that the suite expects; it is never fetched
		client.ID = "https://conformance-test.local/client-metadata.json"
	}
	if _, err := run("mcp", "add", "s", url, "--client-id", client.ID, "--client-secret", client.Secret); err != nil {
		return err
	}
	call := script.Call{Name: "mcp_s_" + cmp.Or(map[string]string{
		"tools_call": "add_numbers", "sse-retry": "test_reconnection",
		"elicitation-sep1034-client-defaults": "test_client_elicitation_defaults",
	}[scenario], "test-tool"), Args: "{}"}
	if scenario == "tools_call" {
		call.Args = `{"a":5,"b":3}`
	}
	for logins := 0; ; logins++ {
		model.Append(script.Turn{Calls: []script.Call{call}}, script.Turn{Text: "done"})
		out, err := run("run", "-v", "--auto-approve", "all", "call the tool")
		if err != nil || !strings.Contains(out, "godspeed mcp login") {
			return err
		}
		if logins == 3 {
			return errors.New("the server still wants a login")
		}
		if _, err := run("mcp", "login", "s"); err != nil {
			return err
		}
	}
}
