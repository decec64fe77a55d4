package secret

import "strings"

// random reports whether s looks drawn by a machine rather than written by a
// person: varied, not a counting sequence, and not made of words. Shannon
// entropy alone cannot tell a long identifier from a short token.
func random(s string) bool {
	s = s[:min(len(s), 128)]
	if !varied(s) {
		return false
	}
	shortest := 3
	if len(s) >= 24 && lower.in(s) && upper.in(s) {
		shortest = 4 // Chance makes many words of three letters.
	}
	var chars, parts, inWords, switches int
	for i := 0; i < len(s); {
		j := wordEnd(s, i)
		if alnum.has(s[i]) {
			chars += j - i
			parts++
		}
		if digit.has(s[i]) && i > 0 && letter.has(s[i-1]) {
			switches++
		}
		if letter.has(s[i]) && j-i >= shortest && pronounceable(s[i:j]) {
			inWords += j - i
		}
		i = j
	}
	choppy := len(s) >= 20 && chars*2 < parts*5 || switches >= 4 || switches >= 2 && len(s) >= 20 && (lower|digit).all(s)
	return letter.in(s) && (choppy || inWords*5 < chars*3)
}

// varied reports whether s has many different bytes, in no simple order.
func varied(s string) bool {
	var seen [256]bool
	var distinct, steps int
	for i := range len(s) {
		if !seen[s[i]] {
			seen[s[i]] = true
			distinct++
		}
		if i > 0 && s[i]-s[i-1] <= 1 {
			steps++
		}
	}
	return distinct >= min(len(s)/2, 9) && steps*2 < len(s)
}

func pronounceable(word string) bool {
	var vowels, consonants int
	for i := range len(word) {
		switch word[i] | 0x20 {
		case 'a', 'e', 'i', 'o', 'u', 'y':
			vowels++
			consonants = 0
		default:
			if consonants++; consonants > 4 {
				return false
			}
		}
	}
	return vowels*5 >= len(word)
}

// reference reports whether v stands for a value that is kept elsewhere, as a
// variable, a template or a format verb does.
func reference(v string) bool {
	if v == "" || v[0] == '<' || v[0] == '{' || v[0] == '[' {
		return true
	}
	if name := strings.TrimRight(v[1:], "%"); (v[0] == '$' || v[0] == '%') && nameChar.all(name) && (len(name) < 8 || !lower.in(name) || !digit.in(name)) {
		return true
	}
	return containsFold(v, "${", "$(", "{{", "#{", "%(", "%s", "$env:", "[redacted")
}

// filler reports whether v is what documentation writes in place of a secret.
func filler(v string) bool {
	return containsFold(v, "xxxxx", "****", "...", "…", "changeme", "change_me", "change-me", "placeholder", "your_", "your-")
}

// location reports whether v is a path or a URL.
func location(v string) bool {
	if strings.HasPrefix(v, "./") || strings.HasPrefix(v, "../") || strings.HasPrefix(v, "~/") || strings.Contains(v, "://") {
		return true
	}
	if len(v) > 2 && letter.has(v[0]) && v[1] == ':' && (v[2] == '\\' || v[2] == '/') {
		return true
	}
	if base64Std.all(v) && len(v) >= 20 && upper.in(v) && random(v) {
		return strings.HasPrefix(v, "/tmp/") || strings.HasPrefix(v, "/var/") || strings.HasPrefix(v, "/run/")
	}
	return strings.HasPrefix(v, "/") || strings.Contains(v, "/") && nameChar.all(strings.ReplaceAll(v, "/", "")) && (strings.Contains(v, ".") && !upper.in(v) || !random(v) && (strings.Contains(v, ".") || !digit.in(v)))
}

// dotted reports whether v is a host, a file name or a selector such as
// self.password2: short words with dots between them.
func dotted(v string) bool {
	last := strings.LastIndexByte(v, '.')
	if last <= 0 || last == len(v)-1 || !letter.has(v[last+1]) || !(nameChar | symbol).all(v) || containsFold(v, "!", "#", "%", "*", "^", "~") {
		return false
	}
	for part := range strings.SplitSeq(v, ".") {
		if len(part) >= 16 && upper.in(part) && digit.in(part) && random(part) {
			return false
		}
	}
	return true
}

// checksum reports whether v is written as hashes and UUIDs are.
func checksum(v string) bool {
	for _, prefix := range [...]string{"sha1-", "sha256", "sha384", "sha512", "h1:", "0x"} {
		if strings.HasPrefix(v, prefix) {
			return true
		}
	}
	return (digit | hexLetter | dash).all(v)
}

// stock reports whether v is a word that serves as a default password.
func stock(v string) bool {
	for _, w := range [...]string{"password", "postgresql", "development", "production", "elasticsearch", "administrator", "minioadmin", "kubernetes", "credentials", "passphrase"} {
		if strings.EqualFold(v, w) {
			return true
		}
	}
	return false
}

// opaque reports whether v is a token of at least n bytes.
func opaque(v string, n int) bool {
	return len(v) >= n && (tokenChar | symbol).all(v) && (digit.in(v) || len(v) >= 24 && lower.in(v) && upper.in(v)) &&
		random(v) && !reference(v) && !dotted(v) && !location(v) && !filler(v)
}

// passwordLike reports whether v could be a password that a person chose:
// letters mixed with digits or symbols.
func passwordLike(v string) bool {
	if len(v) < 6 || !letter.in(v) || reference(v) || filler(v) || dotted(v) || location(v) {
		return false
	}
	return digit.in(v) || !containsFold(v, "(", "[", "{", "<", "|", ":") && strings.ContainsAny(v, "!#$%&*@^~") || opaque(v, 24)
}

// learnable reports whether v, the value of a secret's name, is distinct
// enough to be replaced wherever it appears.
func learnable(v string) bool {
	if len(v) < minLiteral || stock(v) || reference(v) || location(v) || containsFold(v, "changeme", "change_me", "change-me") {
		return false
	}
	if dotted(v) && !upper.in(v) {
		return false
	}
	switch {
	case !letter.in(v):
		return len(v) >= 12 && varied(v)
	case (letter | dash | underscore).all(v):
		return len(v) >= 10 || len(v) >= 8 && random(v)
	}
	return true
}
