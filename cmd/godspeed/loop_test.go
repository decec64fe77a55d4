package main_test

import (
	"bufio"
	"fmt"
	"strings"
	"testing"

	"godspeed/internal/model"
	"godspeed/internal/model/script"
)

func TestInvalidCallsSayWhatToDo(t *testing.T) {
	w := newWorld(t)
	results := w.play(nil,
		call("file_read", "where", "README"),
		script.Call{Name: "file_read", Args: `{"file_path":"README","limit":"many"}`},
		call("teleport"),
		script.Call{Name: "ReadFile", Args: `{"filePath":"README","limit":"5","offset":null,"why":"curious"}`},
	)
	has(t, results[0], "file_path", "required", "no parameter where", "Example:")
	has(t, results[1], "limit", "integer")
	has(t, results[2], `no tool "teleport"`, "file_edit")
	has(t, results[3], "A project.", "no parameter why")
}

func TestGatewayReachesTheOtherTools(t *testing.T) {
	w := newWorld(t)
	results := w.play(nil,
		call("more_tools"),
		call("more_tools", "name", "background_check"),
		script.Call{Name: "shell", Args: `{"command":"sleep 600","background":true}`},
		script.Call{Name: "more_tools", Args: `{"name":"background_check","arguments":{"action":"status"}}`},
		script.Call{Name: "background_check", Args: `{"action":"status"}`},
		script.Call{Name: "more_tools", Args: `{"name":"file_read","arguments":{"file_path":".env"}}`},
	)
	has(t, results[0], "background_check: ")
	has(t, results[1], "Parameters:", "Example:")
	has(t, results[3], "sleep 600")
	has(t, results[4], "sleep 600")
	has(t, results[5], "Denied")
}

func TestToolsCanBePromoted(t *testing.T) {
	w := newWorld(t, saying("ok"))
	w.settings("tools: {core: [background_check]}")
	w.run()
	has(t, strings.Join(w.lastRequest().Tools, " "), "background_check")
	w.settings("tools: {core: [nothing]}")
	has(t, w.godspeed(5, "run", "task").stderr, "tools.core", "nothing")
}

func TestReadsNeverOvertakeWrites(t *testing.T) {
	w := newWorld(t, calling(
		readFile("README"),
		sh("sleep 0.2; echo one > README"), readFile("README"),
		editFile("README", "one", "two"), sh("cat README"),
	), saying("done"))
	w.run("--sandbox", "external")
	results := w.results()
	has(t, results[0], "A project.")
	has(t, results[2], "one")
	has(t, results[4], "two")
}

// streamed runs a task whose first reply ends only once `until` is on the event
// stream, and returns the events that came before that reply's end.
func streamed(w *world, until string, first script.Turn) string {
	hold := make(chan struct{})
	first.Hold = hold
	w.model.Append(first, saying("done"))
	p := w.command("run", "task", "--json-stream", "--timeout", "60")
	p.Stdout = nil
	pipe, err := p.StdoutPipe()
	if err != nil {
		w.t.Fatal(err)
	}
	p.start()
	var events string
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		if strings.Contains(lines.Text(), until) && hold != nil {
			close(hold)
			hold = nil
		}
		events += lines.Text() + "\n"
	}
	p.wait(0)
	early, _, _ := strings.Cut(events, `"type":"reply"`)
	return early
}

func TestReadsStartWhileTheReplyStreams(t *testing.T) {
	w := newWorld(t)
	w.write(".env", "A=b\n")
	early := streamed(w, "tool_start", calling(readFile("README"), readFile(".env"), writeFile("new", "x"), readFile("new")))
	has(t, early, `"subject":"README"`)
	lacks(t, early, ".env", `"new"`)
}

func TestEarlyReadsCanBeSwitchedOff(t *testing.T) {
	for _, setting := range []string{"parallel_tool_calls: false", "max_speculative_cache_size: 0"} {
		t.Run(setting, func(t *testing.T) {
			w := newWorld(t)
			w.settings(setting)
			turn := calling(readFile("README"), readFile("README"))
			turn.Text = "looking now "
			lacks(t, streamed(w, "looking", turn), "tool_start")
		})
	}
}

func TestReadsRunSideBySide(t *testing.T) {
	w := newWorld(t, calling(sh("sleep 0.3"), sh("sleep 0.3")), saying("done"))
	events := w.run("--json-stream").stdout
	if strings.LastIndex(events, "tool_start") > strings.Index(events, "tool_end") {
		t.Errorf("the second read waited for the first:\n%s", events)
	}
}

func TestTransientFailuresAreRetried(t *testing.T) {
	w := newWorld(t,
		script.Turn{Text: "silent ", Hang: true},
		script.Turn{Status: 429, RetryAfter: 0.01},
		script.Turn{Text: "lost ", Calls: []script.Call{writeFile("void", "x"), readFile("README")}, Drop: true},
		saying("the answer"))
	w.settings("stream_idle_timeout: 1")
	out := w.run()
	lacks(t, out.stdout, "lost", "silent")
	has(t, out.stdout, "the answer")
	equal(t, "retries", strings.Count(out.stderr, "[retry]"), 3)
	w.wantNoFile("void")
}

func TestRepeatedErrorsPromptANewPlan(t *testing.T) {
	for setting, threshold := range map[string]int{"": 3, "stuck_loop_threshold: 2": 2} {
		t.Run(setting, func(t *testing.T) {
			w := newWorld(t)
			w.settings(setting)
			w.play(nil, readFile("missing"), readFile("missing"), readFile("missing"))
			for i, request := range w.model.Requests() {
				last := request.Messages[len(request.Messages)-1]
				equal(t, fmt.Sprint("nudge in request ", i), strings.Contains(last.Text, "different approach"), i == threshold)
			}
		})
	}
}

func TestRepeatedCallsPromptANewPlan(t *testing.T) {
	poll := call("background_check", "action", "status")
	for name, c := range map[string]struct {
		calls  []script.Call
		nudged bool
	}{
		"same call":   {[]script.Call{readFile("README"), readFile("README"), readFile("README")}, true},
		"other calls": {[]script.Call{call("shell", "command", "true 1"), call("shell", "command", "true 2"), call("shell", "command", "true 3")}, false},
		"by turns":    {[]script.Call{readFile("a"), readFile("b"), readFile("a"), readFile("b"), readFile("a")}, true},
		"with edits":  {[]script.Call{readFile("README"), writeFile("a", "1"), readFile("README"), writeFile("a", "2"), readFile("README")}, false},
		"polling":     {[]script.Call{poll, poll, poll}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.play(nil, c.calls...)
			equal(t, "nudged", strings.Contains(w.told(), "different approach"), c.nudged)
		})
	}
}

func TestCutOffCallNeverRuns(t *testing.T) {
	w := newWorld(t,
		script.Turn{Calls: []script.Call{writeFile("whole", "x"), {Name: "file_write", Args: `{"file_path":"cut","content":"ab`}}, Truncated: true},
		script.Turn{Text: "first half, ", Truncated: true},
		saying("second half"))
	has(t, w.run().stdout, "first half, second half")
	w.wantFile("whole", "x")
	w.wantNoFile("cut")
	has(t, w.results()[1], "output limit", "Write less")
}

func TestEmptyReplyIsPointedOut(t *testing.T) {
	w := newWorld(t, saying(""), saying("here it is"))
	has(t, w.run().stdout, "here it is")
	has(t, w.told(), "reply was empty")
}

func TestCallWrittenAsTextPassesTheGuard(t *testing.T) {
	w := newWorld(t,
		saying(`{"name":"file_write","arguments":{"file_path":"made","content":"x"}}`),
		saying(`<tool_call>{"name":"file_read","arguments":{"file_path":".env"}}</tool_call>`),
		saying("done"))
	w.run()
	w.wantFile("made", "x")
	has(t, w.results()[1], "Denied")
}

func TestThinkingBudgetReachesTheProvider(t *testing.T) {
	w := newWorld(t, saying("ok"))
	w.setenv("ANTHROPIC_BASE_URL="+w.model.URL, "ANTHROPIC_API_KEY=dummy", "GODSPEED_THINKING_BUDGET=2000")
	w.run("-m", "claude-sonnet-4-20250514")
	has(t, string(w.lastRequest().Body), `"budget_tokens":2000`)
}

func TestCompaction(t *testing.T) {
	big := func(path string, used int) script.Turn {
		return script.Turn{Calls: []script.Call{readFile(path)}, Usage: model.Usage{Input: used, Output: 10}}
	}
	start := func(t *testing.T, then ...script.Turn) *world {
		w := newWorld(t, append([]script.Turn{big("sub/a", 1000), big("b", 5500)}, then...)...)
		w.settings("max_context_tokens: 10000\ncompaction_threshold: 0.6")
		w.write("AGENTS.md", "Root rule.")
		w.write("sub/AGENTS.md", "Folder rule.")
		w.write("sub/a", strings.Repeat("aaaaaaaaaaaaaaaaaaa\n", 250))
		w.write("b", strings.Repeat("bbbbbbbbbbbbbbbbbbb\n", 250))
		return w
	}
	t.Run("keeps words and rules, across a resume", func(t *testing.T) {
		w := start(t, saying("Notes: a is all a."), saying("done"), saying("again"))
		has(t, w.godspeed(0, "run", "plan only, edit nothing").stderr, "[compacted: ")
		has(t, w.told(), "[compacted: ", "plan only, edit nothing", "Folder rule.", "sub/a", "Notes: a is all a.")
		has(t, w.lastRequest().System, "Root rule.")
		lacks(t, string(w.lastRequest().Body), "aaaaaaaaaaaaaaaaaaa")
		w.run("--continue")
		wantGrowingHistory(t, w.model.Requests()[3:])
	})
	t.Run("a failure loses nothing", func(t *testing.T) {
		w := start(t, script.Turn{Status: 400, Text: "no"}, saying("done"))
		has(t, w.run().stderr, "Could not compact")
		has(t, strings.Join(w.results(), ""), "aaaaaaaaaaaaaaaaaaa", "bbbbbbbbbbbbbbbbbbb")
	})
	t.Run("recovers from an overflow", func(t *testing.T) {
		w := newWorld(t, calling(readFile("README")),
			script.Turn{Status: 400, Text: "This model's maximum context length is 8192 tokens"}, saying("Notes."), saying("done"))
		has(t, w.run().stdout, "done")
		has(t, w.told(), "[compacted: 3 messages → 1 messages]", "do the task")
	})
}
