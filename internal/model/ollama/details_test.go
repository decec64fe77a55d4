package ollama

import (
	"encoding/json"
	"testing"
)

func TestWindowFitsMemoryAndModel(t *testing.T) {
	const (
		gib = 1 << 30
		// 144 KiB for each token.
		qwen = `"model_info":{"general.architecture":"q","q.context_length":262144,"q.block_count":36,"q.embedding_length":2560,` +
			`"q.attention.head_count":32,"q.attention.head_count_kv":8,"q.attention.key_length":128,"q.attention.value_length":128}`
	)
	for _, c := range []struct {
		shown  string
		memory uint64
		want   int
	}{
		{qwen, 4 * gib, 8192},
		{qwen, 16 * gib, 32768},
		{qwen, 128 * gib, 65536},
		{qwen, 0, 32768},
		{qwen + `,"parameters":"stop \"x\"\nnum_ctx    100000"`, 16 * gib, 100000},
		{qwen + `,"parameters":"num_ctx 2048"`, 16 * gib, 32768},
		{qwen + `,"remote_host":"https://example.com"`, 4 * gib, 262144},
		{`"model_info":{"general.architecture":"q","q.context_length":4096,"q.attention.head_count_kv":[1,0]}`, 128 * gib, 4096},
		{``, 16 * gib, 32768},
	} {
		var s shown
		if err := json.Unmarshal([]byte("{"+c.shown+"}"), &s); err != nil {
			t.Fatal(err)
		}
		if got := s.details("m").Window(c.memory, 5*gib/2); got != c.want {
			t.Errorf("%d GiB, %s: got %d, want %d", c.memory/gib, c.shown, got, c.want)
		}
	}
}
