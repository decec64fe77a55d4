//go:build unix

package main_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"godspeed/internal/model"
	"godspeed/internal/model/script"
)

// crew is a world with Anthropic's API too, and with no retries.
func crew(t *testing.T, yaml string, turns ...script.Turn) *world {
	w := newWorld(t, turns...)
	w.setenv("ANTHROPIC_BASE_URL="+w.model.URL, "ANTHROPIC_API_KEY=dummy", "GODSPEED_MAX_RETRIES=0")
	w.settings(yaml)
	return w
}

// wantAsked expects the models that got the requests so far, and that none was refused.
func (w *world) wantAsked(models string) {
	w.t.Helper()
	var asked []string
	for _, r := range w.model.Requests() {
		asked = append(asked, r.Model)
		equal(w.t, "refusal", r.Refused, "")
	}
	equal(w.t, "models asked", strings.Join(asked, " "), models)
}

func using(tokens int, turn script.Turn) script.Turn {
	turn.Usage = model.Usage{Input: tokens, Output: 10}
	return turn
}

func priceOf(name string, dollars float64) string {
	return fmt.Sprintf("\n  %s: {input_price: %g, output_price: 0}", name, dollars)
}

var (
	outage   = script.Turn{Status: 503}
	overflow = script.Turn{Status: 400, Text: "prompt is too long"}
)

func TestFallback(t *testing.T) {
	t.Run("takes over for the turn, and is named", func(t *testing.T) {
		w := crew(t, "fallback_models: [nowhere, anthropic/spare]\nmodels:"+priceOf("anthropic/spare", 1000)+priceOf("openai/fake", 0),
			script.Turn{Text: "half a thou", Drop: true}, calling(readFile("README")), saying("whole"))
		out := w.run("--json-output")
		w.wantAsked("fake spare spare")
		has(t, out.stderr, "openai/fake failed", "nowhere failed", "Falling back to anthropic/spare")
		lacks(t, out.stdout+out.stderr+string(w.lastRequest().Body), "half a thou")
		r := out.result()
		equal(t, "result", fmt.Sprint(r.Response, " ", r.AnsweredBy, " ", r.CostUSD, r.CostKnown), "whole anthropic/spare 0.2 true")
		has(t, w.stored("audit/*.jsonl"), `"model":"anthropic/spare","input_tokens"`, "Falling back")
		w.model.Append(saying("back"))
		w.run("--continue")
		w.wantAsked("fake spare spare fake")
	})
	t.Run("serves a sub-agent", func(t *testing.T) {
		w := crew(t, "fallback_models: [openai/spare]\ncheap_model: openai/cheap",
			calling(call("spawn_agent", "task", "look")), outage, calling(readFile("README")), saying("report"), saying("done"))
		has(t, w.run().stderr, "Falling back to openai/spare")
		w.wantAsked("fake fake spare spare fake")
	})
	t.Run("is not opened until it is needed", func(t *testing.T) {
		w := crew(t, "fallback_models: [nowhere]", saying("done"))
		lacks(t, w.run().stderr, "nowhere")
	})
	t.Run("stands in for a model that cannot be opened", func(t *testing.T) {
		w := crew(t, "fallback_models: [openai/spare]", saying("done"))
		has(t, w.run("-m", "groq/llama").stderr, "GROQ_API_KEY", "Falling back to openai/spare")
	})
	t.Run("names every failure", func(t *testing.T) {
		w := crew(t, "fallback_models: [openai/fake, openai/spare]", outage, script.Turn{Status: 401})
		has(t, w.godspeed(4, "run", "task").stderr, "every model failed", "openai/fake: ", "openai/spare: ")
		w.wantAsked("fake spare")
	})
	t.Run("not at the cost limit", func(t *testing.T) {
		w := crew(t, "fallback_models: [openai/spare]\nmodels:"+priceOf("openai/fake", 1000)+priceOf("openai/spare", 0), calling(readFile("README")))
		lacks(t, w.godspeed(3, "run", "task", "--max-cost", "0.05").stderr, "Falling back")
		w.wantAsked("fake")
	})
	t.Run("past one that the cost limit rules out", func(t *testing.T) {
		w := crew(t, "fallback_models: [openai/unpriced, openai/spare]\nmodels:"+priceOf("openai/fake", 1)+priceOf("openai/spare", 1),
			outage, calling(readFile("README")), saying("done"))
		has(t, w.run("--max-cost", "1").stderr, "models.openai/unpriced", "Falling back to openai/spare")
		w.wantAsked("fake spare spare")
	})
	t.Run("not when time is up", func(t *testing.T) {
		w := crew(t, "fallback_models: [openai/spare]", script.Turn{Hang: true})
		lacks(t, w.godspeed(6, "run", "task", "--timeout", "1").stderr, "Falling back")
	})
	t.Run("compacts for a smaller window", func(t *testing.T) {
		w := crew(t, "fallback_models: [openai/small]\nmodels: {openai/small: {context_window: 8000}}",
			using(7000, calling(readFile("big"))), outage, saying("Notes."), saying("done"))
		w.write("big", strings.Repeat("a long line of text\n", 1000))
		has(t, w.run().stderr, "[compacted: ")
		w.wantAsked("fake fake small small")
		has(t, w.told(), "do the task", "Notes.")
	})
	t.Run("on the screen", func(t *testing.T) {
		w := crew(t, "fallback_models: [openai/spare]", script.Turn{Text: "Half a thought", Drop: true}, saying("A whole one."))
		s := w.interactive().typed("hello", "A whole one.").typed("/stats", "openai/spare  100 in, 10 out, cost unknown")
		s.once("Half a", "A whole one.")
	})
}

func TestRouting(t *testing.T) {
	work := []script.Turn{
		{Thinking: "hm", Calls: []script.Call{readFile("README")}}, calling(readFile("README"), writeFile("notes.md", "x")), calling(sh("ls")),
		calling(script.Call{Name: "more_tools", Args: `{"name":"glob_search","arguments":{"pattern":"*"}}`}), saying("done"),
	}
	for name, c := range map[string]struct{ yaml, asked string }{
		"off unless set": {"", "fake fake fake fake fake"},
		"shorthands":     {"cheap_model: openai/cheap\nstrong_model: anthropic/strong", "strong cheap cheap cheap cheap"},
		"routes": {
			"cheap_model: openai/cheap\nrouting: {plan: anthropic/p, read: openai/r, edit: anthropic/e, shell: openai/s}", "p r e s r",
		},
		"too small a window": {"cheap_model: openai/tiny\nmodels: {openai/tiny: {context_window: 120}}", "fake fake fake fake fake"},
		"a route that fails": {"routing: {read: nowhere}", "fake fake fake fake fake"},
	} {
		t.Run(name, func(t *testing.T) {
			w := crew(t, c.yaml, work...)
			lacks(t, w.run().stderr, "compacted")
			w.wantAsked(c.asked)
		})
	}
	t.Run("chat follows a turn without calls", func(t *testing.T) {
		w := crew(t, "routing: {chat: openai/chat}", saying("hello"), calling(readFile("README")), saying("done"), saying("again"))
		w.run()
		w.run("--continue")
		w.run("--continue")
		w.wantAsked("fake chat fake fake")
	})
}

func TestSignedThinkingGoesOnlyToItsModel(t *testing.T) {
	w := crew(t, "", script.Turn{Thinking: "a private thought", Text: "one"}, saying("two"), saying("three"), saying("four"))
	w.run("-m", "anthropic/first")
	for _, name := range []string{"anthropic/second", "openai/fake", "anthropic/first"} {
		w.run("--continue", "-m", name)
		equal(t, "sent to "+name, strings.Contains(string(w.lastRequest().Body), "a private thought"), name == "anthropic/first")
	}
}

func TestAttachmentsFollowAConversationAcrossProviders(t *testing.T) {
	const image, document = "\x89PNG\r\n\x1a\n\x00a picture", "%PDF-1.4\n\x00a document"
	w := crew(t, "", script.Turn{Thinking: "hm", Text: "Both seen."})
	w.setenv("PATH="+w.path("~/bin"), "GEMINI_BASE_URL="+w.model.URL, "OLLAMA_HOST="+w.model.URL) // without pdftotext, the PDF goes whole
	w.write("a.png", image)
	w.write("a.pdf", document)
	w.interactive("-m", "anthropic/fake").typed("look at @a.png and @file:a.pdf please", "Both seen.").quit()
	for _, name := range []string{"openai/fake", "ollama/fake", "gemini/fake", "openai/responses/fake", "anthropic/fake"} {
		w.model.Append(script.Turn{Thinking: "hm", Text: "seen"})
		out := w.run("--continue", "-m", name)
		if body := string(w.lastRequest().Body); name == "ollama/fake" {
			has(t, body+out.stderr, "application/pdf, 20 bytes) is left out", "cannot see an attachment")
		} else {
			has(t, body, base64.StdEncoding.EncodeToString([]byte(image)), base64.StdEncoding.EncodeToString([]byte(document)))
		}
	}
}

func (w *world) thinkingAsked() int {
	var body struct {
		Thinking struct {
			Budget int `json:"budget_tokens"`
		}
	}
	noError(w.t, json.Unmarshal(w.lastRequest().Body, &body))
	return body.Thinking.Budget
}

func TestEffort(t *testing.T) {
	w := crew(t, "thinking_budget: 3000")
	w.setenv("GODSPEED_MODEL=anthropic/claude-sonnet-4-5")
	for effort, want := range map[string]int{"LOW": 2048, "medium": 10_000, "off": 0, "5000": 5000} {
		w.model.Append(saying("done"))
		w.run("--effort", effort)
		equal(t, effort, w.thinkingAsked(), want)
	}
	has(t, w.godspeed(2, "run", "task", "--effort", "999").stderr, "from 1000 up")

	s := w.interactive().typed("/think hard", "give low, medium")
	for i, step := range []struct {
		line, shown string
		want        int
	}{{"/think", "No thinking", 0}, {"/think", "10000 tokens", 10_000}, {"/think low", "2048 tokens", 2048}} {
		w.model.Append(saying(fmt.Sprint("Reply ", i)))
		s.typed(step.line, step.shown).typed("hello", fmt.Sprint("Reply ", i))
		equal(t, step.line, w.thinkingAsked(), step.want)
	}
}

func TestCost(t *testing.T) {
	prices := "\nmodels:" + priceOf("openai/fake", 1000)
	t.Run("the flag beats the setting, and a resumed session goes on counting", func(t *testing.T) {
		w := crew(t, "max_cost_usd: 0.01"+prices, calling(readFile("README")), calling(readFile("README")), saying("done"))
		has(t, w.godspeed(3, "run", "task", "--max-cost", "$0.15").stderr, "$0.2000 spent of $0.15")
		w.godspeed(3, "run", "--continue", "--max-cost", "0.15")
		w.wantAsked("fake fake")
		w.run("--continue", "--max-cost", "0")
		has(t, w.godspeed(2, "run", "task", "--max-cost", "-1").stderr, "US dollars")
	})
	t.Run("broken replies count, in a sub-agent and after a resume too", func(t *testing.T) {
		broken := script.Turn{Text: "half", Drop: true}
		w := crew(t, "models:"+priceOf("anthropic/fake", 1000), calling(call("spawn_agent", "task", "look")), broken, broken, broken)
		w.setenv("GODSPEED_MODEL=anthropic/fake", "GODSPEED_MAX_RETRIES=5")
		has(t, w.godspeed(3, "run", "task", "--max-cost", "0.25").stderr, "$0.3000 spent")
		has(t, w.godspeed(3, "run", "--continue", "--max-cost", "0.25").stderr, "$0.3000 spent")
		w.wantAsked("fake fake fake")
	})
	t.Run("an interrupted reply counts", func(t *testing.T) {
		w := crew(t, "models:"+priceOf("anthropic/fake", 1000), script.Turn{Text: "Half a thought.\n\nAnd more of it", Hang: true})
		w.setenv("GODSPEED_MODEL=anthropic/fake")
		w.interactive().say("hello").shows("Half a thought.").send(escape).idle().typed("/stats", "100 in", "$0.1000")
	})
	t.Run("one unpriced reply makes it unknown, also after a resume", func(t *testing.T) {
		w := crew(t, "cheap_model: openai/cheap"+prices, calling(readFile("README")), saying("done"))
		equal(t, "known", w.run("--json-output").result().CostKnown, false)
		w.interactive("--continue").typed("/stats", "unknown, at least $0.1000")
	})
	t.Run("a limit on an unknown price is refused", func(t *testing.T) {
		w := crew(t, "fallback_models: [openai/spare]")
		has(t, w.godspeed(4, "run", "task", "--max-cost", "1").stderr, "models.openai/fake")
		w.interactive().typed("/budget 1", "Requests will be refused").typed("hello", "Error: a cost limit needs")
		w.wantAsked("")
	})
}

func TestArchitect(t *testing.T) {
	t.Run("plans without writing, then works", func(t *testing.T) {
		w := crew(t, "architect_model: anthropic/architect\nmodels:"+priceOf("anthropic/architect", 1000),
			calling(writeFile("early.md", "x"), sh("touch early"), readFile("README")), saying("1. Write notes.md"),
			calling(writeFile("notes.md", "x")), saying("done"))
		out := w.run("--architect", "--json-output", "--permission-mode", "yolo")
		w.wantAsked("architect architect fake fake")
		w.wantNoFile("early.md")
		w.wantNoFile("early")
		w.wantFile("notes.md", "x")
		has(t, out.stderr, "1. Write notes.md")
		has(t, w.told(), "do the task", "1. Write notes.md")
		equal(t, "cost", out.result().CostUSD, 0.2)
	})
	t.Run("no plan, no work", func(t *testing.T) {
		w := crew(t, "routing: {architect: openai/a}", outage, outage, calling(writeFile("notes.md", "x")))
		has(t, w.godspeed(4, "run", "task", "--architect").stderr, "the work has not begun")
		w.wantAsked("a fake")
	})
	t.Run("is switched, and hears the conversation", func(t *testing.T) {
		w := crew(t, "strong_model: openai/strong", saying("A walrus."), saying("1. Feed it"), saying("Fed."), saying("Bye."))
		s := w.interactive().typed("name an animal", "A walrus.").typed("/architect", "openai/strong plans")
		s.typed("look after it", "1. Feed it", "Fed.").typed("/architect off", "mode is off").typed("thanks", "Bye.")
		has(t, w.model.Requests()[1].Messages[0].Text, "name an animal", "A walrus.", "look after it")
		equal(t, "requests", len(w.model.Requests()), 4)
	})
}

// filling is a world whose model reads a file, and then has nearly filled a window of that size.
func filling(t *testing.T, window int, yaml string, then ...script.Turn) *world {
	w := crew(t, fmt.Sprintf("max_context_tokens: %d\ncompaction_threshold: 0.5\n%s", window, yaml),
		append([]script.Turn{calling(readFile("big"), readFile("big"), readFile("big"), readFile("big")), using(window*6/10, calling(readFile("README")))}, then...)...)
	w.write("big", strings.Repeat("a long line of text\n", window/70))
	return w
}

func TestWhoCompacts(t *testing.T) {
	chain := "fallback_models: [openai/dear, openai/unknown, openai/cheap]\nmodels:" + priceOf("openai/fake", 5) + priceOf("openai/dear", 9) + priceOf("openai/cheap", 1)
	for name, c := range map[string]struct {
		window           int
		yaml, asked, ask string
		before           []script.Turn
	}{
		"the cheapest":      {32_768, chain, "cheap", "150 words", nil},
		"the next cheapest": {100_000, chain, "cheap fake", "500 words", []script.Turn{outage}},
		"a stand-in, which does not take over": {
			32_768, "fallback_models: [openai/dear]\nmodels:" + priceOf("openai/fake", 5) + priceOf("openai/dear", 9), "fake dear", "150 words", []script.Turn{saying(" ")},
		},
		"the route": {128_000, chain + "\nrouting: {compaction: openai/dear}", "dear", "Decisions and why", nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := filling(t, c.window, c.yaml, append(c.before, saying("Notes."), saying("done"))...)
			w.run()
			w.wantAsked("fake fake " + c.asked + " fake")
			has(t, string(w.model.Requests()[2].Body), c.ask)
			has(t, w.told(), "Notes.")
		})
	}
}

func TestCompactionEnds(t *testing.T) {
	t.Run("a failure is not repeated on each request", func(t *testing.T) {
		again := using(20_100, calling(readFile("README")))
		w := filling(t, 32_768, "stuck_loop_threshold: 9", outage, again, again, saying("done"))
		equal(t, "tries", strings.Count(w.run().stderr, "Could not compact"), 1)
	})
	t.Run("nor is one that leaves the window full", func(t *testing.T) {
		read := using(3000, calling(readFile("README")))
		w := filling(t, 32_768, "stuck_loop_threshold: 9", saying("Notes."), read, read, saying("done"))
		w.setenv("GODSPEED_COMPACTION_THRESHOLD=0.01")
		if n := strings.Count(w.run().stderr, "[compacted"); n > 2 {
			t.Errorf("%d compactions", n)
		}
	})
	t.Run("an overflow that nothing mends", func(t *testing.T) {
		w := crew(t, "", slices.Repeat([]script.Turn{overflow}, 9)...)
		has(t, w.godspeed(4, "run", "task").stderr, "does not fit")
		w.wantAsked("fake")
	})
}

func TestOverflow(t *testing.T) {
	t.Run("of one message", func(t *testing.T) {
		w := crew(t, "", overflow, overflow, saying("done"))
		w.write("task", "First words. "+strings.Repeat("filler ", 20_000)+"Last words.")
		has(t, w.godspeed(0, "run", "--prompt-file", "task").stderr, "only a part")
		has(t, w.told(), "First words.", "Last words.", "bytes cut")
		equal(t, "under a third is left", len(w.told()) < 140_000/3, true)
		has(t, w.stored("training/*"), strings.Repeat("filler ", 20_000))
	})
	t.Run("that states the window, to which later results are cut", func(t *testing.T) {
		w := crew(t, "", calling(readFile("big")), script.Turn{Status: 400, Text: "maximum context length is 8192 tokens"},
			saying("Notes."), calling(readFile("big")), saying("done"))
		w.write("big", strings.Repeat("a long line of text\n", 1900))
		w.run()
		equal(t, "the result fits", len(w.results()[0]) < 9000, true)
	})
	t.Run("of the request for notes, which are then written in pieces", func(t *testing.T) {
		w := crew(t, "stuck_loop_threshold: 99", calling(slices.Repeat([]script.Call{sh("seq 700")}, 20)...),
			overflow, overflow, saying("Some notes."), saying("All notes."), saying("done"))
		equal(t, "answer", w.run().stdout, "done\n")
		has(t, string(w.model.Requests()[4].Body), "Some notes.")
		has(t, w.told(), "All notes.")
	})
}

func TestCompactionSparesUnreadResults(t *testing.T) {
	for reads, kept := range map[int]int{2: 2, 6: 0} {
		t.Run(fmt.Sprint(reads, " reads"), func(t *testing.T) {
			w := crew(t, "max_context_tokens: 8000\nstuck_loop_threshold: 9", calling(readFile("README")),
				using(4000, calling(slices.Repeat([]script.Call{readFile("big")}, reads)...)), saying("Notes."), saying("More."), saying("done"))
			w.write("big", strings.Repeat("a long line of text\n", 250))
			has(t, w.run().stderr, "[compacted: ")
			equal(t, "results", len(w.results()), kept)
			equal(t, "told of the loss", strings.Contains(w.told(), "did not fit"), kept == 0)
		})
	}
}

func TestSummaryHoldsFilesAndTheCheck(t *testing.T) {
	w := crew(t, "", calling(writeFile("code.txt", "bad"), writeFile("main.c", "bad")), saying("done"), overflow, saying("Notes."), saying("I give up"))
	w.godspeed(7, "run", "mend it", "--verify", "echo the walrus broke; false", "--sandbox", "external")
	has(t, w.told(), "## Files changed\ncode.txt\nmain.c", "## The check\nVerification: failed", "the walrus broke", "file_write")
}

func TestRestoredSummary(t *testing.T) {
	w := crew(t, "", saying("A long reply. "+strings.Repeat("word ", 300)+"\n\nEnd one."), saying("First notes."),
		using(50, saying(strings.Repeat("more ", 300)+"\n\nEnd two.")), saying("Second notes."), saying("End three."))
	s := w.interactive().typed("/plan on", "Plan mode is on").typed("keep the walrus", "End one.").typed("/compact", "The context went")
	s.typed("/checkpoint a", "Saved").typed("/plan off", "Plan mode is off").typed("/clear", "afresh").typed("/restore a", "Restored").quit()

	s = w.interactive("--continue").typed("feed the seal", "End two.")
	has(t, w.told(), "Plan mode is off")
	s.say("/compact").until("a second summary", func() bool { return len(w.model.Requests()) == 4 }).idle().typed("next", "End three.")
	has(t, w.model.Requests()[3].Messages[0].Text, "<earlier_notes>\nFirst notes.")
	has(t, w.told(), "<user>\nkeep the walrus\n</user>\n<user>\nfeed the seal\n</user>", "Second notes.")
	lacks(t, w.told(), "First notes.", "Plan mode is on")
}
