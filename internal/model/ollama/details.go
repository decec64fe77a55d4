package ollama

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const (
	leastWindow   = 8192 // an agent cannot work in less
	unknownWindow = 32768
	mostWindow    = 65536
	// usualTokenBytes is about what a model of 8 billion parameters needs.
	usualTokenBytes = 144 << 10
)

// Build says what a model is made of, in the server's words.
type Build struct {
	Family       string
	Parameters   string `json:"parameter_size"`
	Quantization string `json:"quantization_level"`
}

// Details describes an installed model.
type Details struct {
	Name          string
	Tools, Thinks bool
	Sees          bool // it takes images
	Build
	Remote    bool // it runs in Ollama's cloud
	MaxWindow int  // what it was trained for, or 0 if that is unknown

	chosenWindow int    // num_ctx in its Modelfile
	tokenBytes   uint64 // memory for each token of context
}

// Window returns the context size with which the model and its weights take at
// most half of memory, which is 0 if unknown. It depends on nothing that changes
// between runs, because Ollama reloads a model whenever the size differs.
func (d Details) Window(memory, weights uint64) int {
	window := unknownWindow
	switch {
	case d.Remote:
		window = cmp.Or(d.MaxWindow, window)
	case d.chosenWindow >= leastWindow:
		window = d.chosenWindow
	case memory > 0:
		window = mostWindow
		for window > leastWindow && weights+uint64(window)*d.tokenBytes > memory/2 {
			window -= leastWindow
		}
	}
	return min(window, cmp.Or(d.MaxWindow, window))
}

// shown is the answer of /api/show.
type shown struct {
	Capabilities []string
	Details      Build
	Template     string
	Parameters   string
	Remote       string                     `json:"remote_host"`
	Info         map[string]json.RawMessage `json:"model_info"`
}

func (s *shown) details(name string) Details {
	d := Details{
		Name:      name,
		Tools:     slices.Contains(s.Capabilities, "tools") || s.Capabilities == nil && strings.Contains(s.Template, ".Tools"),
		Thinks:    slices.Contains(s.Capabilities, "thinking"),
		Sees:      slices.Contains(s.Capabilities, "vision") || s.Capabilities == nil,
		Build:     s.Details,
		Remote:    s.Remote != "",
		MaxWindow: s.number("context_length"),
	}
	if _, value, ok := strings.Cut(s.Parameters, "num_ctx"); ok {
		_, _ = fmt.Sscan(value, &d.chosenWindow) // it stays 0 if it is no number
	}
	// Each layer keeps a key and a value for each head, in 16-bit numbers.
	heads := max(s.number("attention.head_count"), 1)
	key := cmp.Or(s.number("attention.key_length"), s.number("embedding_length")/heads)
	value := cmp.Or(s.number("attention.value_length"), key)
	size := s.number("block_count") * cmp.Or(s.number("attention.head_count_kv"), heads) * (key + value) * 2
	d.tokenBytes = uint64(cmp.Or(size, usualTokenBytes))
	return d
}

// number returns a fact of the model's architecture, or 0.
func (s *shown) number(key string) int {
	var architecture string
	var n int
	if json.Unmarshal(s.Info["general.architecture"], &architecture) != nil || json.Unmarshal(s.Info[architecture+"."+key], &n) != nil {
		return 0
	}
	return max(n, 0)
}
