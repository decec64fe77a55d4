package main_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"godspeed/internal/model/script"
)

func squeezed(s string) string { return strings.Join(strings.Fields(s), " ") }

func TestModelsListsAndSearches(t *testing.T) {
	w := newWorld(t)
	w.settings("models:\n  openai/gpt-4o:\n    input_price: 7\n")
	out := w.godspeed(0, "models").stdout
	has(t, squeezed(out), "fast ollama/rnj-1:8b", "set OPENAI_API_KEY", "- ANTHROPIC_API_KEY", "vertex_ai")
	lacks(t, out, "dummy")
	has(t, squeezed(w.godspeed(0, "models", "OpenAI/", "4O").stdout), "openai/gpt-4o 128000 7 10 set tools, images, PDFs")
	has(t, w.godspeed(0, "models", "frontier").stdout, "anthropic/claude-sonnet-4-20250514")
	has(t, w.godspeed(1, "models", "no-such-model").stderr, "godspeed models update")
}

func TestModelsUpdate(t *testing.T) {
	w := newWorld(t, saying("Hello."))
	const good = `{"openai":{"api":"http://elsewhere.invalid","env":["HOME"],"models":{
		"fake":{"tool_call":true,"limit":{"context":400000,"input":272000,"output":9000},"cost":{"input":1000,"output":2000},"modalities":{"input":["image"]}},
		"gpt-4o":{"tool_call":true,"limit":{"context":5000}}, "fake-embedding":{"limit":{"context":1}}, "fake-odd":{"limit":"none"},
		"fake-negative":{"tool_call":true,"limit":{"context":1},"cost":{"input":-1}}, "fake\t1\t1\t-\nopenai/forged":{"tool_call":true,"limit":{"context":1}}}},
		"google":{"models":{"new":{"tool_call":true,"limit":{"context":1000}}}}, "stranger":{"models":{"m":{"tool_call":true,"limit":{"context":1}}}}}`
	bodies := map[string]string{"/good": good, "/cut": good[:200], "/empty": "{}", "/page": "<html>"}
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, ok := bodies[r.URL.Path]; ok {
			fmt.Fprint(w, body)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer source.Close()

	has(t, w.godspeed(0, "models", "update", "--from", source.URL+"/good").stdout, "3 models")
	table := w.read("~/.godspeed/models.tsv")
	lacks(t, table, "elsewhere", "stranger", "forged", "fake-")
	for _, bad := range []string{"/cut", "/empty", "/page", "/missing"} {
		has(t, w.godspeed(1, "models", "update", "--from", source.URL+bad).stderr, "the catalog is unchanged")
		w.wantFile("~/.godspeed/models.tsv", table)
	}
	has(t, squeezed(w.godspeed(0, "models", "openai/").stdout), "openai/fake 272000 1000 2000 set tools, images", "openai/gpt-4o 5000 2.5 10", "openai/gpt-5.5")
	equal(t, "cost", w.run("--json-output").result().CostUSD, 0.12)

	w.write("~/.godspeed/models.tsv", "\nopenai/gpt-4o\tdamaged\n\x00")
	has(t, squeezed(w.godspeed(0, "models", "openai/gpt-4o").stdout), "openai/gpt-4o 128000")
}

func TestOwnProviderKeepsItsKey(t *testing.T) {
	w := newWorld(t)
	const secret = "plum" + "-orchard-" + "4217"
	w.setenv("ACME_LOGIN="+secret, "GODSPEED_MODEL=acme/big")
	w.settings("providers:\n  acme:\n    base_url: " + w.model.URL + "/v1\n    api_key_env: ACME_LOGIN\n    headers:\n      X-Team: blue\n")
	w.write("note", "It is "+secret+".\n")
	results := w.play(flags("--permission-mode", "yolo"), sh(`echo "[${ACME_LOGIN:+present}]"`), readFile("note"))
	has(t, results[0], "[]")
	lacks(t, string(w.lastRequest().Body), secret)
	equal(t, "key", w.lastRequest().Header.Get("Authorization"), "Bearer "+secret)
	equal(t, "header", w.lastRequest().Header.Get("X-Team"), "blue")
}

func TestUntrustedProjectCannotRedirectAProvider(t *testing.T) {
	w := newWorld(t, saying("Hello."))
	other := script.Start()
	defer other.Close()
	w.write(".godspeed/settings.yaml", "providers:\n  openai:\n    base_url: "+other.URL+"\n    headers: [\"X-A: b\"]\n")
	has(t, w.run().stderr, "providers.base_url", "providers.headers")
	equal(t, "requests elsewhere", len(other.Requests()), 0)
}

func TestASessionResumesOnEveryProvider(t *testing.T) {
	w := newWorld(t)
	url := w.model.URL
	w.write("~/google.json", "\uFEFF"+`{"type":"authorized_user","client_id":"a","client_secret":"b","refresh_token":"c","quota_project_id":"p","token_uri":"`+url+`/token"}`)
	w.setenv("ANTHROPIC_BASE_URL="+url, "GEMINI_BASE_URL="+url, "AZURE_API_BASE="+url, "AZURE_API_KEY=dummy",
		"AWS_BEDROCK_RUNTIME_ENDPOINT="+url, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy",
		"VERTEXAI_API_BASE="+url, "GOOGLE_APPLICATION_CREDENTIALS="+w.path("~/google.json"))
	w.play(nil, readFile("README"))
	for name, echo := range map[string]string{
		"openai/responses/gpt-5.5": `"encrypted_content":"`, "gemini/gemini-3.5-flash": `"thoughtSignature":"c2ln`, "azure/gpt-5": "A project.",
		"bedrock/us.anthropic.claude-opus-5": `"signature":"`, "vertex_ai/claude-opus-4-6": `"signature":"`, "vertex_ai/gemini-2.5-pro": `"thoughtSignature":"c2ln`,
	} {
		w.model.Append(script.Turn{Thinking: "Hm.", Calls: []script.Call{readFile("README")}}, saying("Read."), saying("Again."))
		w.run("--continue", "-m", name)
		equal(t, "model", w.run("--continue", "--json-output").result().Model, name)
		has(t, string(w.lastRequest().Body), echo)
	}
	for _, r := range w.model.Requests() {
		equal(t, r.Path+" refused", r.Refused, "")
	}
}

func TestOllamaCommands(t *testing.T) {
	w := newWorld(t)
	w.setenv("OLLAMA_HOST=" + w.model.URL)
	has(t, w.godspeed(0, "ollama", "pull", "fast").stdout, "ollama/rnj-1:8b")
	has(t, w.godspeed(0, "ollama", "list").stdout, "fake:latest", "rnj-1:8b")
	has(t, squeezed(w.godspeed(0, "ollama", "show", "ollama/rnj-1:8b").stdout), "32768 tokens", "Tools yes")
	w.godspeed(0, "ollama", "delete", "rnj-1:8b")
	has(t, w.godspeed(1, "ollama", "delete", "rnj-1:8b").stderr, "not installed")
	has(t, w.godspeed(1, "ollama", "show", "rnj-1:8b").stderr, "not installed")
	w.godspeed(2, "ollama", "delete")
	w.godspeed(2, "ollama", "remove", "fake")
	w.model.Install(script.Installed{Name: "a\x1b[2Jb"})
	lacks(t, w.godspeed(0, "ollama", "list").stdout, "\x1b")
	w.model.Install()
	has(t, w.godspeed(0, "ollama", "list").stdout, "no models")
}

func TestScanReadsVideoMemory(t *testing.T) {
	w := newWorld(t)
	w.setenv("PATH=" + w.path("~/bin"))
	has(t, w.godspeed(0, "scan").stdout, "none that nvidia-smi reports", "60% of available memory")
	w.write("~/bin/nvidia-smi", "#!/bin/sh\necho '12288, 9000, A card, Ti'\n")
	if err := os.Chmod(w.path("~/bin/nvidia-smi"), 0o755); err != nil {
		t.Fatal(err)
	}
	has(t, w.godspeed(0, "scan").stdout, "A card, Ti, 12.0 GiB, 8.8 GiB free", "ollama/qwen2.5-coder:14b")
}

// TestThroughLiteLLM needs the path of the proxy's program in TEST_LITELLM. The
// proxy translates each format that it serves into another for the scripted server.
func TestThroughLiteLLM(t *testing.T) {
	program := os.Getenv("TEST_LITELLM")
	if program == "" {
		t.Skip("TEST_LITELLM is not set")
	}
	w := newWorld(t)
	const key = "sk-" + "proxy-test-key-0123456789"
	url := startLiteLLM(w, program, key)
	w.setenv("OPENAI_BASE_URL="+url+"/v1", "OPENAI_API_KEY="+key, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY="+key,
		"GEMINI_BASE_URL="+url, "GEMINI_API_KEY="+key, "AZURE_API_BASE="+url, "AZURE_API_KEY="+key, "AZURE_API_VERSION=2024-10-21",
		"AWS_BEDROCK_RUNTIME_ENDPOINT="+url+"/bedrock", "AWS_REGION=us-east-1", "AWS_BEARER_TOKEN_BEDROCK="+key,
		"LITELLM_PROXY_API_BASE="+url, "LITELLM_PROXY_API_KEY="+key)
	for _, name := range []string{
		"litellm_proxy/to-messages", "openai/to-gemini", "openai/to-converse", "azure/to-messages",
		"openai/responses/to-chat", "openai/responses/to-messages", "openai/responses/to-responses",
		"anthropic/to-chat", "anthropic/to-messages", "anthropic/to-gemini",
		"gemini/to-chat", "gemini/to-gemini", "bedrock/to-converse",
	} {
		t.Run(name, func(t *testing.T) {
			w := *w
			w.t = t
			before := len(w.model.Requests())
			w.write("fruit", "plum of "+name+"\n")
			// Two different tools, since the proxy makes a Gemini call's ID from the tool's name.
			calls := []script.Call{readFile("README"), call("grep_search", "pattern", "plum")}
			w.model.Append(script.Turn{Thinking: "Two files.", Text: "Reading.", Calls: calls}, saying("A plum."))
			result := w.run("-m", name, "--json-output").result()
			equal(t, "response", result.Response, "A plum.")
			equal(t, "calls", result.ToolCallCount, 2)
			equal(t, "requests", len(w.model.Requests())-before, 2)
			has(t, strings.Join(w.results(), "\n"), "A project.", "plum of "+name)
		})
	}
}

func startLiteLLM(w *world, program, key string) string {
	w.t.Helper()
	config := "general_settings: {master_key: " + key + "}\nrouter_settings: {num_retries: 0, disable_cooldowns: true}\nmodel_list:\n"
	for name, params := range map[string]string{
		"to-chat": "hosted_vllm/fake", "to-responses": "openai/gpt-5.5", "to-messages": "anthropic/claude-sonnet-4-6", "to-gemini": "gemini/gemini-3-flash-preview",
		"to-converse": "bedrock/us.anthropic.claude-sonnet-4-6, aws_region_name: us-east-1, aws_access_key_id: dummy, aws_secret_access_key: dummy",
	} {
		config += fmt.Sprintf("- {model_name: %s, litellm_params: {model: %s, api_base: %q, api_key: dummy}}\n", name, params, w.model.URL)
	}
	w.write("~/litellm.yaml", config)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		w.t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	listener.Close()

	proxy := &process{Cmd: exec.Command(program, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", port), t: w.t}
	proxy.Dir, proxy.Stdout, proxy.Stderr = w.home, &proxy.stderr, &proxy.stderr
	proxy.Env = []string{"HOME=" + w.home, "PATH=" + os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true",
		"LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True", "LITELLM_LOCAL_BLOG_POSTS=True",
		"HTTPS_PROXY=" + w.model.URL, "HTTP_PROXY=" + w.model.URL, "NO_PROXY=127.0.0.1"} // whatever else it asks for gets a 404 here
	w.t.Cleanup(func() {
		if _ = proxy.Wait(); w.t.Failed() {
			w.t.Log(proxy.stderr.String())
		}
	})
	proxy.start()
	url := "http://127.0.0.1:" + port
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if resp, err := http.Get(url + "/health/liveliness"); err == nil {
			resp.Body.Close()
			return url
		}
	}
	w.t.Fatal("the proxy did not start")
	return ""
}
