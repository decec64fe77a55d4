package text_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"godspeed/internal/base/text"
)

func check(t *testing.T, f func(string) string, cases map[string]string) {
	t.Helper()
	for in, want := range cases {
		if got := f(in); got != want {
			t.Errorf("%q gives %q, want %q", in, got, want)
		}
	}
}

func TestDecode(t *testing.T) {
	check(t, func(s string) string { return text.Decode([]byte(s)) }, map[string]string{
		"":                             "",
		"é\r\nb\rc\n":                  "é\nb\rc\n",
		"\xef\xbb\xbfé\r\n":            "é\n",
		"\xff\xfe\xe9\x00\r\x00\n\x00": "é\n",
		"\xfe\xff\x00\xe9\x00\r\x00\n": "é\n",
		"\xff\xfea\x00b":               "a\uFFFD",
		"caf\xe9 au lait":              "caf\uFFFD au lait",
		"\xef\xbb\xbfcaf\xe9 au lait":  "caf\uFFFD au lait",
	})
}

func TestPrintable(t *testing.T) {
	check(t, text.Printable, map[string]string{
		"a\tb\n你好":                    "a\tb\n你好",
		"\x1b[31mred\x1b[0m":          "red",
		"a\x1b]52;c;eA==\ab":          "ab",
		"a\r\b\x00\x7f\u009bb\u202ec": "abc",
		"👩\u200d💻":                    "👩\u200d💻",
	})
}

func TestVisible(t *testing.T) {
	check(t, text.Visible, map[string]string{
		"a\tb\n你好":         "a\tb\n你好",
		"ls\r\x1b[2K":      "ls<U+000D><U+001B>[2K",
		"r\u200bm\u202e x": "r<U+200B>m<U+202E> x",
	})
}

func TestLine(t *testing.T) {
	check(t, func(s string) string { return text.Line(s, 5) }, map[string]string{
		"a\n\t \x1b[1mb\n": "a b",
		"12345":            "12345",
		"123456":           "1234…",
		"你好世界":             "你好…",
	})
}

func TestCut(t *testing.T) {
	check(t, func(s string) string { return text.Cut(s, 4) }, map[string]string{
		"1234":     "1234",
		"12345678": "12\n[... 4 bytes cut ...]\n78",
	})
	wide := strings.Repeat("a你😀", 5)
	for limit := range len(wide) {
		cut := text.Cut(wide, limit)
		parts := strings.Split(cut, "\n")
		head, tail := parts[0], parts[2]
		if !utf8.ValidString(cut) || !strings.HasPrefix(wide, head) || !strings.HasSuffix(wide, tail) || len(head+tail) > limit {
			t.Errorf("limit %d gives %q", limit, cut)
		}
	}
}

func TestCount(t *testing.T) {
	for n, want := range []string{"0 files", "1 file", "2 files"} {
		if got := text.Count(n, "file"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
