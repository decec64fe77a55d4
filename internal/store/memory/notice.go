package memory

import (
	"slices"
	"strings"
	"unicode"
)

// Corrections returns the sentences of a typed message that plainly set a rule
// to last, in English. It would rather miss one than keep an order that was
// meant for one task.
func Corrections(typed string) (found []string) {
	typed = strings.TrimSpace(typed)
	if len(typed) > maxText || strings.Contains(typed, "\n") {
		return nil // what is long or has lines was likely pasted
	}
	objects := false
	for _, sentence := range sentences(typed) {
		words := strings.FieldsFunc(strings.ToLower(strings.ReplaceAll(sentence, "’", "'")), func(r rune) bool {
			return unicode.IsSpace(r) || strings.ContainsRune(",;:!—", r)
		})
		for i := range words {
			words[i] = strings.TrimRight(words[i], ".")
		}
		for len(words) > 0 && among(words[0], "no nope wrong please and also but ok okay actually") {
			objects = objects || among(words[0], "no nope wrong actually")
			words = words[1:]
		}
		if len(words) >= 3 && len(words) <= 40 && !strings.Contains(sentence, "?") && !passing(words) && (lasting(words) || objects && prefers(words)) {
			found = append(found, sentence)
		}
	}
	return found
}

func sentences(s string) (all []string) {
	start := 0
	for i := range len(s) - 1 {
		if strings.ContainsRune(".!?", rune(s[i])) && s[i+1] == ' ' && !strings.HasSuffix(s[:i], "e.g") && !strings.HasSuffix(s[:i], "i.e") {
			all, start = append(all, strings.TrimSpace(s[start:i+1])), i+1
		}
	}
	return append(all, strings.TrimSpace(s[start:]))
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// opens reports whether words start with one of the phrases.
func opens(words []string, phrases ...string) bool {
	line := strings.Join(words, " ") + " "
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.HasPrefix(line, p+" ") })
}

// passing reports whether words point at something in the conversation, or limit themselves to the moment.
func passing(words []string) bool {
	line := " " + strings.Join(words, " ") + " "
	line = strings.NewReplacer(" from now on ", " ", " this project ", " ", " this repo ", " ", " this codebase ", " ", " remember that ", " ").Replace(line)
	return slices.ContainsFunc(strings.Fields(line), func(word string) bool {
		return among(word, "this that these those it them here there now yet today above below one ones mind")
	})
}

// lasting reports whether words say that they hold from now on.
func lasting(words []string) bool {
	if opens(words, "always", "never") {
		return imperative(words[1])
	}
	return opens(words, "from now on", "going forward", "in future", "don't ever", "do not ever", "stop using",
		"i prefer", "i always prefer", "we prefer", "we always use", "we never use", "we don't use", "you should always", "you should never",
		"you must always", "you must never", "remember that", "remember to always", "in this project we", "in this repo we") ||
		strings.HasSuffix(strings.Join(words, " "), " from now on")
}

// imperative tells "never push" from "never returns", "never seen" and "always the same".
func imperative(word string) bool {
	inflected := strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss") || strings.HasSuffix(word, "ed") && !strings.HasSuffix(word, "eed") ||
		strings.HasSuffix(word, "ing") || strings.HasSuffix(word, "ly")
	return !inflected && !among(word, "the a an been seen saw had got heard thought knew said did was were on in at when after before "+
		"null nil empty true false zero 0 same good nice fail hang crash happen again gonna")
}

// prefers reports whether words, which follow an objection, choose one way of working over another.
func prefers(words []string) bool {
	if slices.ContainsFunc(words, func(word string) bool { return among(word, "the") }) {
		return false // "use the other file" is about the task
	}
	contrast := slices.ContainsFunc(words, func(word string) bool { return among(word, "not instead rather never") })
	return opens(words, "don't use", "do not use", "we use") || opens(words, "use") && contrast
}
