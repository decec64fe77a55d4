package wire

import (
	"runtime"
	"testing"

	"godspeed/internal/model"
)

func TestCacheEncodesOnceAndForgets(t *testing.T) {
	var c Cache
	var history []*model.Message
	encodings := 0
	encode := func(m *model.Message) []byte { encodings++; return []byte(m.Text) }
	for range 100 {
		history = append(history, &model.Message{Text: "x"})
		c.Encode(history, encode)
	}
	history = []*model.Message{history[50]}
	size := func() int {
		c.mu.Lock()
		defer c.mu.Unlock()
		return len(c.values)
	}
	for i := 0; size() > 1; i++ {
		if i == 1000 {
			t.Fatalf("%d encodings are still held", size())
		}
		runtime.GC()
	}
	if got := c.Encode(history, encode); encodings != 100 || string(got[0]) != "x" {
		t.Errorf("got %q after %d encodings", got, encodings)
	}
}
