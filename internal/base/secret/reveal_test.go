package secret

import (
	"strings"
	"testing"
)

func TestReveal(t *testing.T) {
	token := tokens()["GitHub"]
	file := "host = \"a\"\r\napi_token = \"" + token + "\"\r\n# like [REDACTED:0123456789ab]\r\n"
	seen := newRedactor().Redact(file)
	mine, foreign := newRedactor().Redact(token), newRedactor().Redact(tokens()["npm"])
	for _, c := range []struct{ name, text, want, problem string }{
		{"rewrite", strings.Replace(seen, `"a"`, `"b"`, 1), strings.Replace(file, `"a"`, `"b"`, 1), ""},
		{"twice", mine + " " + mine, token + " " + token, ""},
		{"removed", `api_token = env("T")`, `api_token = env("T")`, ""},
		{"mention", seen + `mask = "[REDACTED]"`, file + `mask = "[REDACTED]"`, ""},
		{"mention in an edit", `return "[REDACTED]"`, `return "[REDACTED]"`, ""},
		{"another file's", foreign, "", "does not hold"},
		{"shortened", mine[:18] + "]", "", "does not hold"},
		{"bare", strings.Replace(seen, mine, "[REDACTED]", 1), "", mine},
		{"bare and restyled", "apiToken: '[REDACTED:...]'", "", mine},
	} {
		r := newRedactor()
		r.Redact(tokens()["npm"])
		got, err := r.Reveal(c.text, []byte(file))
		if got != c.want || (err != nil) != (c.problem != "") || err != nil && (!strings.Contains(err.Error(), c.problem) || strings.Contains(err.Error(), token)) {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
}

func TestRevealAfterMoreIsLearned(t *testing.T) {
	r, file := newRedactor(), "password: hunter2x9 and more\n"
	seen := r.Redact(file)
	r.LearnEnv([]string{"PASSWORD=hunter2x9 and more"})
	if got, err := r.Reveal(seen, []byte(file)); got != file || seen == file {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestMovedSecretStaysRedacted(t *testing.T) {
	r, file := newRedactor(), `password = "hunter2x9"`
	moved, err := r.Reveal(strings.Replace(r.Redact(file), "password", "x", 1), []byte(file))
	if got := masked(r.Redact(moved)); err != nil || got != `x = "█"` {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSecretBesideItsOwnPlaceholder(t *testing.T) {
	r, token := newRedactor(), tokens()["GitHub"]
	file := r.Redact(token) + " " + token
	if got, err := r.Reveal(r.Redact(file)+"!", []byte(file)); got != file+"!" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := r.Reveal(r.Redact(token), []byte(file)); err == nil {
		t.Error("one of two places cannot be told from the other")
	}
}
