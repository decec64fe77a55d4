package secret

import (
	"encoding/json"
	"iter"
	"strings"
)

// A jsonString is one string of a JSON document.
type jsonString struct {
	span         // with its quotes
	value string // decoded
	name  string // of the member whose value it is, if any
}

// jsonStrings yields the strings of a valid document, names included.
func jsonStrings(doc string) iter.Seq[jsonString] {
	return func(yield func(jsonString) bool) {
		var last jsonString
		for {
			gap := strings.IndexByte(doc[last.end:], '"')
			if gap < 0 {
				return
			}
			next := readString(doc, last.end+gap)
			if strings.TrimSpace(doc[last.end:next.start]) == ":" {
				next.name = last.value
			}
			if !yield(next) {
				return
			}
			last = next
		}
	}
}

func readString(doc string, start int) jsonString {
	end, escaped := start+1, false
	for ; doc[end] != '"'; end++ {
		if doc[end] == '\\' {
			end++
			escaped = true
		}
	}
	if !escaped {
		return jsonString{span: span{start, end + 1}, value: doc[start+1 : end]}
	}
	var value string
	_ = json.Unmarshal([]byte(doc[start:end+1]), &value) // The document is valid.
	return jsonString{span: span{start, end + 1}, value: value}
}

func quoteJSON(s string, escapeHTML bool) string {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(escapeHTML)
	_ = enc.Encode(s) // A string always encodes.
	return strings.TrimSuffix(out.String(), "\n")
}
