package ledger

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

func TestCanonical(t *testing.T) {
	for in, want := range map[string]string{
		`{ "b": [1.0, 1e21, 1e-7, -0, 1700000000000, 1e999], "a": {"z": null, "y": true} }`: `{"a":{"y":true,"z":null},"b":[1,1e+21,1e-7,0,1700000000000,null]}`,
		`"\u003c\/\u2028\u007f\u001B\u000a\u0022\\u0041"`:                                   "\"</\u2028\x7f\\u001b\\n\\\"\\\\u0041\"",
		`"\uD83D\uDE00 \uD83D \uDE00\u0041"`:                                                `"😀 \ud83d \ude00A"`,
		`{"～":1,"😀":2,"a":3,"a":4}`:                                                         `{"a":4,"😀":2,"～":1}`,
	} {
		if got := string(appendValue(nil, gjson.Parse(in))); got != want {
			t.Errorf("%s:\n got %s\nwant %s", in, got, want)
		}
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(`{"id":"a","time":"b","kind":"ship","x":["\ud83d\ude00",{"y":1.5}]}`)
	f.Fuzz(func(t *testing.T, s string) {
		if r, err := parseRecord(s); err == nil && !json.Valid([]byte(r.line)) {
			t.Errorf("accepted %q", s)
		}
		r, err := Entry{Kind: Waive, Waiver: &Waiver{Remark(s)}}.seal(nil, time.Unix(0, 0))
		if err != nil || r.Damaged {
			t.Errorf("a record of %q does not read back: %v", s, err)
		}
	})
}

func TestReadSortsOutLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger")
	// Version 7.1 adds fields.
	newer := `{"v":1,"fp":1,"id":"a","time":"2027-01-01T00:00:00.000Z","kind":"review","tree":"t","verdict":"pass","local":true,"reviewer":{"model":"m"},"dismissed":[1],"prev":null`
	newer += `,"digest":"` + digest(members(gjson.Parse(newer+"}"))) + `"}`
	content := "\uFEFF" + newer + "\r\n\n<<<<<<< HEAD\n" + `{"id":"a","time":"b","kind":"new"}` + "\n" + `{"kind":"ship"}` + "\n[]"
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := Append(path, Entry{Kind: Waive, Waiver: &Waiver{"r"}}); err != nil {
		t.Fatal(err)
	}
	l, err := Read(path)
	if err != nil || len(l.Records) != 2 || len(l.Errors) != 4 || l.Errors[0].Line != 3 || len(l.Warnings) != 0 {
		t.Errorf("got %+v, %v", l, err)
	}
}

func TestChainOutranksClock(t *testing.T) {
	entry := Entry{Kind: Review, Tree: new("t"), Attestation: &Attestation{Verdict: "pass"}}
	ahead, _ := entry.seal(nil, time.Now().Add(time.Hour))
	entry.Verdict = "fail"
	later, _ := entry.seal(&ahead.digest, time.Now())
	l := Ledger{Records: []*Record{ahead, later}}
	if got := l.About("t", []*Record{ahead}); len(got) != 2 || got[1] != later {
		t.Errorf("got %+v", got)
	}
}

func TestRedact(t *testing.T) {
	run := strings.Repeat("a1", 20)
	for in, want := range map[string]string{
		"a -----BEGIN RSA " + "PRIVATE KEY-----\nx\n-----END RSA PRIVATE KEY----- b": "a [redacted private key] b",
		"a -----BEGIN " + "PRIVATE KEY-----\nx":                                      "a [redacted private key]",
		"eyJ" + run + "." + run + "." + run:                                          "[redacted]",
		"github_pat_" + run + " ghs_" + run + " rk_live_" + run + " sk-" + run:       "[redacted] [redacted] [redacted] [redacted]",
		"xoxb-" + run + " npm_" + run + " AKIA" + strings.Repeat("A", 16):            "[redacted] [redacted] [redacted]",
		"postgres://me:" + "pw@db/x":                                                 "postgres://[redacted]@db/x",
		"Bearer " + run + "== x":                                                     "Bearer [redacted] x",
		`MY_Api-Key": "abcdef", PASSWD = abcdef;`:                                    `MY_Api-Key": "[redacted]", PASSWD = [redacted];`,
	} {
		if got := Redact(in); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
	for _, kept := range []string{"token=short", "task-" + run, "AKIA" + strings.Repeat("A", 17), "http://host:80/a@b"} {
		if got := Redact(kept); got != kept {
			t.Errorf("%q became %q", kept, got)
		}
	}
}

func TestRemarkKeepsCharactersWhole(t *testing.T) {
	if got, want := Remark(strings.Repeat("x", 499)+"😀"), strings.Repeat("x", 499); got != want {
		t.Errorf("got %q", got)
	}
}

func TestTail(t *testing.T) {
	noise := strings.Repeat("--- PASS: TestError 😀\n", 1000)
	for _, tc := range []struct {
		output string
		failed bool
		start  string
	}{
		{"short\n", true, "short\n"},
		{noise + "error: harmless\n" + noise, false, "--- PASS"},
		{noise + "\x1b[31mTypeError\x1b[0m: token=abcdefgh\n  at a.js\n" + noise, true, "TypeError: token=[redacted]\n  at a.js\n[...]\n--- PASS"},
		{"no such thing\n" + noise, true, "no such thing\n"},
		{"-----BEGIN " + "PRIVATE KEY-----\n" + noise, true, "[redacted private key]"},
	} {
		got := Tail(tc.output, tc.failed)
		if !strings.HasPrefix(got, tc.start) || len(utf16.Encode([]rune(got))) > tailLimit {
			t.Errorf("got %d bytes, from %.80q; want %q", len(got), got, tc.start)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	r, err := Entry{Kind: Verify, Run: &Run{Tail: strings.Repeat("ok  \texample/some/package\t0.012s\n", 90)}}.seal(nil, time.Now())
	path := filepath.Join(b.TempDir(), "ledger")
	if err != nil || os.WriteFile(path, []byte(strings.Repeat(r.line+"\n", 1000)), 0o644) != nil {
		b.Fatal("no ledger", err)
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Read(path); err != nil {
			b.Fatal(err)
		}
	}
}
