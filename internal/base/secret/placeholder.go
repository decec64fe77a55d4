package secret

import (
	"fmt"
	"slices"
	"strings"

	"godspeed/internal/base/text"
)

const (
	marker    = "[REDACTED"
	opening   = marker + ":"
	hashChars = 12
)

// HasPlaceholder reports whether s holds a placeholder.
func HasPlaceholder(s string) bool {
	_, end := nextPlaceholder(s, 0)
	return end > 0
}

// nextPlaceholder finds the first placeholder from i, also one whose hash a
// model has shortened or lengthened a little. If there is none, end is 0, and
// start is where one may be beginning at the end of s.
func nextPlaceholder(s string, i int) (start, end int) {
	const shortest, longest = 6, 16
	for {
		k := strings.Index(s[i:], opening)
		if k < 0 {
			break
		}
		start = i + k
		hash := start + len(opening)
		for i = hash; i < len(s) && i < hash+longest && (digit | hexLetter).has(s[i]); {
			i++
		}
		if i == len(s) {
			return start, 0
		}
		if s[i] == ']' && i-hash >= shortest {
			return start, i + 1
		}
	}
	for start = max(i, len(s)-len(opening)); start < len(s); start++ {
		if strings.HasPrefix(opening, s[start:]) {
			break
		}
	}
	return start, 0
}

// placeholders lists the placeholders in s.
func placeholders(s string) (all []span) {
	for start, end := nextPlaceholder(s, 0); end > 0; start, end = nextPlaceholder(s, end) {
		all = append(all, span{start, end})
	}
	return all
}

// Reveal returns text, which a model wrote for a file, with each placeholder
// replaced by the secret that it stands for in current, the file's bytes. A
// placeholder that is itself written in current stays. The error, if one does
// not resolve or if a bare [REDACTED] would replace a secret, is for the model.
func (r *Redactor) Reveal(text string, current []byte) (string, error) {
	if !strings.Contains(text, marker) {
		return text, nil
	}
	file := string(current)
	secrets := r.index().find(file)
	meanings := r.meanings(file, secrets)
	wanted := placeholders(text)
	uses := map[string]int{}
	for _, p := range wanted {
		uses[text[p.start:p.end]]++
	}
	var out strings.Builder
	var revealed []string
	done := 0
	for _, p := range wanted {
		name := text[p.start:p.end]
		if _, ok := meanings[name]; !ok {
			meanings[name] = r.recall(name, current)
		}
		values := meanings[name]
		switch {
		case len(values) == 0:
			return "", fmt.Errorf("%s stands for a secret that this file does not hold, so nothing was written. "+
				"A placeholder works only in the file that it was read from: read the file again and copy it exactly. "+
				"To use a secret elsewhere, refer to it by an environment variable, or ask the user to put it there", name)
		case len(values) > 1 && len(values) != uses[name]:
			return "", fmt.Errorf("%s is both a secret's placeholder and literal text in this file, so nothing was written. "+
				"Make an edit that leaves those places alone", name)
		case len(values) > 1:
			meanings[name] = values[1:]
			uses[name]--
		}
		out.WriteString(text[done:p.start])
		out.WriteString(values[0])
		revealed, done = append(revealed, values[0]), p.end
	}
	out.WriteString(text[done:])
	if err := r.checkBare(out.String(), file, secrets); err != nil {
		return "", err
	}
	// A secret that is moved may lose the context by which it was found.
	r.learn(slices.DeleteFunc(revealed, func(v string) bool { return !learnable(v) }))
	return out.String(), nil
}

// meanings returns what each placeholder in the redacted file stands for: one
// value or, if its places differ, that of each place in order.
func (r *Redactor) meanings(file string, secrets []span) map[string][]string {
	places := append(placeholders(file), secrets...)
	slices.SortFunc(places, func(a, b span) int { return a.start - b.start })
	all := map[string][]string{}
	for _, p := range places {
		value := file[p.start:p.end]
		name := value
		if !HasPlaceholder(value) {
			name = r.placeholder(value)
		}
		all[name] = append(all[name], value)
	}
	for name, values := range all {
		if !slices.ContainsFunc(values, func(v string) bool { return v != values[0] }) {
			all[name] = values[:1]
		}
	}
	return all
}

// recall resolves a placeholder that a scan of the file's bytes did not yield,
// because it was made from a part of the file or from its decoded text.
func (r *Redactor) recall(name string, current []byte) []string {
	file := text.Decode(current)
	r.mu.Lock()
	value, ok := r.issued[name]
	r.mu.Unlock()
	if ok && strings.Contains(file, value) {
		return []string{value}
	}
	return r.meanings(file, r.index().find(file))[name]
}

// checkBare fails if result has lost a secret of file, and has gained a marker
// without a hash after the same name.
func (r *Redactor) checkBare(result, file string, secrets []span) error {
	gained := bareMarkers(result)
	if len(gained) == 0 {
		return nil
	}
	had := bareMarkers(file)
	for _, s := range secrets {
		name, value := nameBefore(file[:s.start]), file[s.start:s.end]
		if gained[name] > had[name] && strings.Count(result, value) < strings.Count(file, value) {
			return fmt.Errorf("this would replace a real secret with the text [REDACTED], so nothing was written. "+
				"To keep the secret, write its whole placeholder, %s. To remove it, write anything else there", r.placeholder(value))
		}
	}
	return nil
}

// bareMarkers counts the markers in s that are not placeholders, by the name
// that precedes them.
func bareMarkers(s string) map[string]int {
	counts := map[string]int{}
	for i := 0; ; i += len(marker) {
		k := strings.Index(s[i:], marker)
		if k < 0 {
			return counts
		}
		i += k
		if start, end := nextPlaceholder(s[i:min(len(s), i+32)], 0); start > 0 || end == 0 {
			counts[nameBefore(s[:i])]++
		}
	}
}

// nameBefore returns the last word of the last line of s, as it reads in any
// naming style.
func nameBefore(s string) string {
	s = s[max(0, len(s)-sampleSize):]
	s = s[strings.LastIndexByte(s, '\n')+1:]
	s = s[:(^alnum).tail(s)]
	name := s[base64URL.tail(s):]
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
}
