package anthropic

import (
	"encoding/json"
	"net/http"

	"godspeed/internal/model"
	"godspeed/internal/model/wire"
)

type event struct {
	Type    string
	Index   int
	Message struct{ Usage usage }
	Block   block `json:"content_block"`
	Delta   struct {
		Text, Thinking, Signature string
		PartialJSON               string `json:"partial_json"`
		StopReason                string `json:"stop_reason"`
	}
	Usage usage
	Error *wire.Fault
}

// usage is cumulative, and its Input leaves out the cached tokens.
type usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

type decoder struct {
	*wire.Builder
	origin  string
	usage   usage
	thought *wire.Thought
	calls   map[int]*wire.PartialCall // by block index
}

func (d *decoder) read(resp *http.Response) error { return wire.Events(resp, d.event) }

func (d *decoder) event(data []byte) (last bool, err error) {
	if wire.Done(data) {
		return false, nil
	}
	// An event overwrites only the counts that it has.
	e := event{Usage: d.usage}
	if err := json.Unmarshal(data, &e); err != nil {
		return false, err
	}
	if e.Error != nil {
		return false, e.Error.Err()
	}
	switch e.Type {
	case "message_start":
		d.count(e.Message.Usage)
	case "content_block_start":
		d.start(e.Index, &e.Block)
	case "content_block_delta":
		d.Text(e.Delta.Text)
		d.Think(d.origin, e.Delta.Thinking)
		if d.thought != nil {
			d.thought.Signature += e.Delta.Signature
		}
		if c := d.calls[e.Index]; c != nil {
			d.Args(c, e.Delta.PartialJSON)
		}
	case "message_delta":
		d.count(e.Usage)
		switch e.Delta.StopReason {
		case "max_tokens", "model_context_window_exceeded":
			d.Truncated = true
		case "refusal":
			return false, wire.Filtered("safety filter")
		}
	case "message_stop":
		return true, nil
	}
	return false, nil
}

func (d *decoder) count(u usage) {
	d.usage = u
	d.Usage = model.Usage{Input: u.Input + u.CacheRead + u.CacheWrite, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite}
}

func (d *decoder) start(index int, b *block) {
	switch b.Type {
	case "text":
		d.Text(b.Text)
	case "thinking", "redacted_thinking":
		d.thought = d.StartThought(d.origin)
		d.thought.Signature, d.thought.Opaque = b.Signature, b.Data
		if b.Thinking != nil {
			d.Think(d.origin, *b.Thinking)
		}
	case "tool_use":
		d.calls[index] = d.StartCall(b.ID, b.Name)
		if len(b.Input) > len("null") { // a compatible server may send the arguments here
			d.Args(d.calls[index], string(b.Input))
		}
	}
}
