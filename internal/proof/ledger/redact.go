package ledger

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
)

// These rules are part of the format: commands are compared after them.

const space = `\s\v\p{Z}\x{FEFF}` // JavaScript's \s

type rule struct {
	hints   string // in lower case; a match contains one
	pattern func() *regexp.Regexp
	with    string
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var rules = sync.OnceValue(func() []rule {
	const gone = "[redacted]"
	return []rule{
		{"-----begin", lazy(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----.*?(?:-----END [A-Z0-9 ]*PRIVATE KEY-----|\z)`), "[redacted private key]"},
		{"eyj", lazy(`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}`), gone},
		{"github_pat_", lazy(`\bgithub_pat_\w{20,}`), gone},
		{"ghp_ gho_ ghu_ ghs_ ghr_", lazy(`\bgh[pousr]_[A-Za-z0-9]{16,}`), gone},
		{"k_live_ k_test_", lazy(`\b[srp]k_(?:live|test)_[A-Za-z0-9]{10,}`), gone},
		{"sk-", lazy(`\bsk-[\w-]{16,}`), gone},
		{"xox", lazy(`\bxox[baprs]-[A-Za-z0-9-]{10,}`), gone},
		{"akia asia", lazy(`\bA[KS]IA[A-Z0-9]{16}\b`), gone},
		{"npm_", lazy(`\bnpm_[A-Za-z0-9]{30,}`), gone},
		{"://", lazy(`([A-Za-z][A-Za-z0-9+.-]*://)[^` + space + `/:@]+:[^` + space + `/@]+@`), "${1}" + gone + "@"},
		{"bearer", lazy(`(Bearer[` + space + `]+)[A-Za-z0-9._~+/-]{10,}=*`), "${1}" + gone},
		{"key token secret passw", lazy(`(?i)((?:api[_-]?key|token|secret|password|passwd|aws_secret_access_key)["']?[` +
			space + `]*[:=][` + space + `]*["']?)[^` + space + `"',;]{6,}`), "${1}" + gone},
	}
})

// Redact removes the secrets that the format knows from s.
func Redact(s string) string {
	lower := strings.ToLower(s)
	for _, r := range rules() {
		if slices.ContainsFunc(strings.Fields(r.hints), func(hint string) bool { return strings.Contains(lower, hint) }) {
			s = r.pattern().ReplaceAllString(s, r.with)
		}
	}
	return s
}

// Remark prepares a claim, a reason or a summary for the ledger.
func Remark(s string) string { return first(Redact(s), 500) }

// first returns the whole characters in the first n UTF-16 units of s.
func first(s string, n int) string {
	for i, r := range s {
		if n -= utf16.RuneLen(r); n < 0 {
			return s[:i]
		}
	}
	return s
}
