package wire

import (
	"runtime"
	"sync"
	"weak"

	"godspeed/internal/model"
)

// memo keeps a value for each message for as long as some history holds that
// message. The zero value is ready, and is safe for concurrent use.
type memo[V any] struct {
	mu     sync.Mutex
	values map[weak.Pointer[model.Message]]V
}

// Cache keeps the encoding of each message.
type Cache = memo[[]byte]

// Encode returns the value of each message, calling encode for the new ones.
func (c *memo[V]) Encode(messages []*model.Message, encode func(*model.Message) V) []V {
	c.mu.Lock()
	defer c.mu.Unlock()
	out := make([]V, len(messages))
	for i, m := range messages {
		value, ok := c.values[weak.Make(m)]
		if !ok {
			value = encode(m)
			c.put(m, value)
		}
		out[i] = value
	}
	return out
}

// Clear drops every value.
func (c *memo[V]) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.values)
}

func (c *memo[V]) replace(m *model.Message, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.put(m, value)
}

func (c *memo[V]) put(m *model.Message, value V) {
	if c.values == nil {
		c.values = map[weak.Pointer[model.Message]]V{}
	}
	key := weak.Make(m)
	c.values[key] = value
	runtime.AddCleanup(m, c.forget, key)
}

func (c *memo[V]) forget(key weak.Pointer[model.Message]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.values, key)
}
