package provider

import "testing"

func TestOllamaAddress(t *testing.T) {
	for address, want := range map[string]string{
		"": "http://127.0.0.1:11434/", "0.0.0.0": "http://127.0.0.1:11434/", ":9": "http://127.0.0.1:9/", "[::]:9": "http://127.0.0.1:9/",
		"::1": "http://[::1]:11434/", "box": "http://box:11434/", "https://box/llm": "https://box/llm", "http://box:9/": "http://box:9/",
	} {
		if got := ollamaAddress(address); got != want {
			t.Errorf("%q: got %s, want %s", address, got, want)
		}
	}
}
