package ledger

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"godspeed/internal/proof/jsorder"
)

// A digest is taken over what JavaScript would print for a record, with sorted
// keys. encoding/json cannot do that: it escapes more, and loses the lone
// surrogates that Godpowers 7 leaves where it cuts a text.

type member struct {
	key, rawKey string
	value       gjson.Result
}

// members returns an object's members, sorted. The last of a repeated key wins.
func members(object gjson.Result) []member {
	all := make([]member, 0, 20)
	object.ForEach(func(key, value gjson.Result) bool {
		m := member{key.Str, key.Raw, value}
		at, found := slices.BinarySearchFunc(all, key.Str, func(m member, key string) int { return jsorder.Compare(m.key, key) })
		if found {
			all[at] = m
		} else {
			all = slices.Insert(all, at, m)
		}
		return true
	})
	return all
}

func digest(record []member) string {
	size := 0
	for _, m := range record {
		size += len(m.rawKey) + len(m.value.Raw) + 2
	}
	return hash(appendObject(make([]byte, 0, size), record, true))
}

func appendObject(b []byte, object []member, isRecord bool) []byte {
	b = append(b, '{')
	start := len(b)
	for _, m := range object {
		if isRecord && m.key == "digest" {
			continue
		}
		if len(b) > start {
			b = append(b, ',')
		}
		b = appendValue(append(appendString(b, m.rawKey), ':'), m.value)
	}
	return append(b, '}')
}

func appendValue(b []byte, v gjson.Result) []byte {
	switch {
	case v.Type == gjson.String:
		return appendString(b, v.Raw)
	case v.Type == gjson.Number:
		return appendNumber(b, v.Num)
	case v.IsObject():
		return appendObject(b, members(v), false)
	case v.IsArray():
		b = append(b, '[')
		for i, item := range v.Array() {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendValue(b, item)
		}
		return append(b, ']')
	}
	return append(b, v.Raw...)
}

func appendNumber(b []byte, n float64) []byte {
	if n == float64(int32(n)) {
		return strconv.AppendInt(b, int64(n), 10)
	}
	printed, err := json.Marshal(n) // follows ECMAScript
	if err != nil {
		return append(b, "null"...)
	}
	return append(b, printed...)
}

// appendString respells the escapes in a valid JSON string literal.
func appendString(b []byte, literal string) []byte {
	for {
		at := strings.IndexByte(literal, '\\')
		if at < 0 {
			return append(b, literal...)
		}
		b, literal = append(b, literal[:at]...), literal[at:]
		switch literal[1] {
		case '/':
			b, literal = append(b, '/'), literal[2:]
		case 'u':
			r, size := unicodeEscape(literal)
			b, literal = appendRune(b, r), literal[size:]
		default:
			b, literal = append(b, literal[:2]...), literal[2:]
		}
	}
}

// unicodeEscape decodes the \uXXXX, or the surrogate pair, that s starts with.
func unicodeEscape(s string) (r rune, size int) {
	unit := func(s string) rune {
		n, _ := strconv.ParseUint(s[2:6], 16, 16)
		return rune(n)
	}
	if strings.HasPrefix(s[6:], `\u`) {
		if pair := utf16.DecodeRune(unit(s), unit(s[6:])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return unit(s), 6
}

func appendRune(b []byte, r rune) []byte {
	if at := strings.IndexRune("\"\\\b\f\n\r\t", r); at >= 0 {
		return append(b, '\\', `"\bfnrt`[at])
	}
	if r < ' ' || utf16.IsSurrogate(r) {
		return fmt.Appendf(b, `\u%04x`, r)
	}
	return utf8.AppendRune(b, r)
}
