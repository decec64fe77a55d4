package script

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
)

// format reads a request, and writes a turn in two steps, between which the server may stall.
type format interface {
	decode(*Request) error
	content(stream, *Turn)
	end(stream, *Turn)
}

type stream struct{ http.ResponseWriter }

// line writes a line and sends it at once. A client that has left is no error.
func (s stream) line(layout string, args ...any) {
	fmt.Fprintf(s, layout+"\n", args...)
	_ = http.NewResponseController(s.ResponseWriter).Flush()
}

func quote(s string) []byte {
	data, _ := json.Marshal(s) // a string always encodes
	return data
}

// pieces cuts s into JSON strings of a few characters, or more if s is long.
func pieces(s string) [][]byte {
	var out [][]byte
	for piece := range slices.Chunk([]rune(s), max(7, len(s)/500)) {
		out = append(out, quote(string(piece)))
	}
	return out
}

func signature(thinking string) string {
	return fmt.Sprintf("sig%08x", crc32.ChecksumIEEE([]byte(thinking)))
}

// stopReason picks a format's word for the way in which t ends.
func (t *Turn) stopReason(plain, calls, truncated string) string {
	switch {
	case t.Truncated:
		return truncated
	case len(t.Calls) > 0:
		return calls
	}
	return plain
}

type chatFormat struct{}

func (chatFormat) chunk(s stream, layout string, args ...any) {
	s.line(`data: {"id":"chatcmpl-script","object":"chat.completion.chunk",`+layout+"}\n", args...)
}

func (f chatFormat) content(s stream, t *Turn) {
	s.Header().Set("Content-Type", "text/event-stream")
	delta := func(layout string, args ...any) {
		f.chunk(s, `"choices":[{"index":0,"delta":{`+layout+`},"finish_reason":null}]`, args...)
	}
	delta(`"role":"assistant"`)
	for _, p := range pieces(t.Thinking) {
		delta(`"reasoning_content":%s`, p)
	}
	for _, p := range pieces(t.Text) {
		delta(`"content":%s`, p)
	}
	for i, c := range t.Calls {
		delta(`"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":""}}]`, i, quote(c.ID), quote(c.Name))
		for _, p := range pieces(c.Args) {
			delta(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, p)
		}
	}
}

func (f chatFormat) end(s stream, t *Turn) {
	u := t.Usage
	f.chunk(s, `"choices":[{"index":0,"delta":{},"finish_reason":%q}]`, t.stopReason("stop", "tool_calls", "length"))
	f.chunk(s, `"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d}}`, u.Input, u.Output, u.Input+u.Output, u.CacheRead, u.CacheWrite)
	s.line("data: [DONE]\n")
}

type messagesFormat struct{}

func (messagesFormat) event(s stream, name, members string) {
	s.line("event: %s\ndata: {\"type\":%[1]q%s}\n", name, members)
}

func (f messagesFormat) content(s stream, t *Turn) {
	s.Header().Set("Content-Type", "text/event-stream")
	u := t.Usage
	f.event(s, "message_start", fmt.Sprintf(`,"message":{"id":"msg_%d","type":"message","role":"assistant","content":[],"usage":`+
		`{"input_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,"output_tokens":1}}`,
		t.number, u.Input-u.CacheRead-u.CacheWrite, u.CacheRead, u.CacheWrite))
	index := 0
	delta := func(kind, member string, value []byte) {
		f.event(s, "content_block_delta", fmt.Sprintf(`,"index":%d,"delta":{"type":"%s_delta",%q:%s}`, index, kind, member, value))
	}
	block := func(start, kind, member, text string) {
		if text == "" {
			return
		}
		f.event(s, "content_block_start", fmt.Sprintf(`,"index":%d,"content_block":%s`, index, start))
		for _, p := range pieces(text) {
			delta(kind, member, p)
		}
		if kind == "thinking" {
			delta("signature", "signature", quote(signature(text)))
		}
		f.event(s, "content_block_stop", fmt.Sprintf(`,"index":%d`, index))
		index++
	}
	block(`{"type":"thinking","thinking":""}`, "thinking", "thinking", t.Thinking)
	block(`{"type":"text","text":""}`, "text", "text", t.Text)
	for _, c := range t.Calls {
		block(fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, quote(c.ID), quote(c.Name)), "input_json", "partial_json", c.Args)
	}
}

func (f messagesFormat) end(s stream, t *Turn) {
	f.event(s, "message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`,
		t.stopReason("end_turn", "tool_use", "max_tokens"), t.Usage.Output))
	f.event(s, "message_stop", "")
}

type ollamaFormat struct{}

func (ollamaFormat) content(s stream, t *Turn) {
	s.Header().Set("Content-Type", "application/x-ndjson")
	message := func(layout string, args ...any) {
		s.line(`{"message":{"role":"assistant",`+layout+`},"done":false}`, args...)
	}
	for _, p := range pieces(t.Thinking) {
		message(`"content":"","thinking":%s`, p)
	}
	for _, p := range pieces(t.Text) {
		message(`"content":%s`, p)
	}
	for _, c := range t.Calls {
		var args bytes.Buffer
		if json.Compact(&args, []byte(c.Args)) != nil {
			args.Write(quote(c.Args)) // the format has no other way to carry malformed arguments
		}
		message(`"content":"","tool_calls":[{"id":%s,"function":{"name":%s,"arguments":%s}}]`, quote(c.ID), quote(c.Name), &args)
	}
}

func (ollamaFormat) end(s stream, t *Turn) {
	s.line(`{"message":{"role":"assistant","content":""},"done":true,"done_reason":%q,"prompt_eval_count":%d,"eval_count":%d}`,
		t.stopReason("stop", "stop", "length"), t.Usage.Input, t.Usage.Output)
}
