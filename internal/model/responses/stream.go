package responses

import (
	"cmp"
	"encoding/json"
	"net/http"

	"godspeed/internal/model"
	"godspeed/internal/model/wire"
)

type event struct {
	Type         string
	Index        int `json:"output_index"`
	SummaryIndex int `json:"summary_index"`
	Delta        string
	Item         item
	Response     struct {
		Error      *wire.Fault
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      usage
	}
	// An error event has these at the top, or under Error.
	Message string
	Code    json.RawMessage
	Error   *wire.Fault
}

type usage struct {
	Input   int `json:"input_tokens"`
	Output  int `json:"output_tokens"`
	Details struct {
		Cached     int `json:"cached_tokens"`
		CacheWrite int `json:"cache_write_tokens"`
	} `json:"input_tokens_details"`
}

type decoder struct {
	*wire.Builder
	origin string
	items  map[int]*progress // by output index
	spoke  bool              // some text came in pieces
}

// progress is what has come of one item.
type progress struct {
	call     *wire.PartialCall
	thought  *wire.Thought
	phased   bool
	streamed bool // it came in pieces, which its closing event repeats
}

func (d *decoder) read(resp *http.Response) error { return wire.Events(resp, d.event) }

func (d *decoder) event(data []byte) (last bool, err error) {
	if wire.Done(data) {
		return false, nil
	}
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return false, err
	}
	if u := e.Response.Usage; u != (usage{}) {
		d.Usage = model.Usage{Input: u.Input, Output: u.Output, CacheRead: u.Details.Cached, CacheWrite: u.Details.CacheWrite}
	}
	if fault := cmp.Or(e.Error, e.Response.Error); fault != nil {
		return false, fault.Err()
	}
	switch e.Type {
	case "error", "response.failed":
		return false, (&wire.Fault{Message: e.Message, Code: e.Code}).Err()
	case "response.output_item.added":
		d.open(e.Index, &e.Item)
	case "response.output_item.done":
		d.finish(d.open(e.Index, &e.Item), &e.Item)
	case "response.output_text.delta", "response.refusal.delta":
		d.spoke = true
		d.Text(e.Delta)
	case "response.reasoning_summary_part.added":
		if e.SummaryIndex > 0 {
			d.Think(d.origin, "\n\n")
		}
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		d.open(e.Index, &item{Type: "reasoning"}).streamed = true
		d.Think(d.origin, e.Delta)
	case "response.function_call_arguments.delta":
		if p := d.items[e.Index]; p != nil && p.call != nil && e.Delta != "" {
			p.streamed = true
			d.Args(p.call, e.Delta)
		}
	case "response.completed", "response.incomplete":
		if e.Response.Incomplete.Reason == "content_filter" {
			return false, wire.Filtered("content filter")
		}
		d.Truncated = e.Type == "response.incomplete" || e.Response.Incomplete.Reason != ""
		return true, nil
	}
	return false, nil
}

// open returns the progress of an item, and starts it if it is new.
func (d *decoder) open(index int, it *item) *progress {
	p := d.items[index]
	if p == nil {
		p = &progress{}
		d.items[index] = p
	}
	switch {
	case it.Type == "function_call" && p.call == nil:
		p.call, p.streamed = d.StartCall(it.CallID, it.Name), false
	case it.Type == "reasoning" && p.thought == nil:
		p.thought = d.StartThought(d.origin)
	case it.Phase != "" && !p.phased:
		// Whether text is commentary or the answer is for the model that wrote it, as a signature is.
		d.Sign(d.origin, it.Phase)
		p.phased = true
	}
	return p
}

// finish takes from a whole item what its pieces did not bring.
func (d *decoder) finish(p *progress, it *item) {
	switch it.Type {
	case "function_call":
		if !p.streamed {
			d.Args(p.call, it.Arguments)
		}
	case "reasoning":
		p.thought.Opaque = it.Encrypted
		for _, s := range it.Summary {
			if !p.streamed {
				d.Think(d.origin, s.Text)
			}
		}
	case "message":
		for _, c := range it.Content {
			if !d.spoke {
				d.Text(c.Text + c.Refusal)
			}
		}
	}
}
