package file

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const utf8BOM = "\uFEFF"

// format is how a file stores its text. Unlike text.Decode, it loses nothing:
// line endings and bytes that are not UTF-8 stay in the text.
type format struct {
	bom   string
	utf16 encoding.Encoding // nil for UTF-8 and single-byte encodings
}

func formatOf(start []byte) format {
	switch {
	case bytes.HasPrefix(start, []byte(utf8BOM)):
		return format{bom: utf8BOM}
	case bytes.HasPrefix(start, []byte("\xff\xfe")):
		return format{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case bytes.HasPrefix(start, []byte("\xfe\xff")):
		return format{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	}
	return format{}
}

func (f format) decode(data []byte) string {
	data = data[len(f.bom):]
	if f.utf16 != nil {
		data, _ = f.utf16.NewDecoder().Bytes(data) // replaces what it cannot read
	}
	return string(data)
}

func (f format) encode(text string) []byte {
	if f.utf16 != nil {
		text, _ = f.utf16.NewEncoder().String(text) // UTF-16 can hold every character
	}
	return append(append(make([]byte, 0, len(f.bom)+len(text)), f.bom...), text...)
}

// checkEncoding refuses a change that would garble a file that is not UTF-8:
// one that stores the U+FFFD shown for an unreadable byte, or mixes UTF-8 into
// an older encoding.
func checkEncoding(before, after string) error {
	if utf8.ValidString(before) {
		return nil
	}
	const unreadable = string(utf8.RuneError)
	if strings.Count(after, unreadable) > strings.Count(before, unreadable) {
		return errors.New("the file is not UTF-8, and each " + unreadable + " stands for a byte that would be lost; " +
			"use file_edit on the text next to it, leaving " + unreadable + " out of both strings")
	}
	if !utf8.ValidString(after) && !hasMultibyte(before) && hasMultibyte(after) {
		return errors.New("the file is not UTF-8, so the new text would garble it; use only ASCII, or first convert the file with iconv")
	}
	return nil
}

func hasMultibyte(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError })
}

// readable puts U+FFFD in place of each byte of s that is not UTF-8.
func readable(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}

// cutEOL splits a line from its ending.
func cutEOL(line string) (body, eol string) {
	body, ended := strings.CutSuffix(line, "\n")
	if ended {
		body = strings.TrimSuffix(body, "\r")
	}
	return body, line[len(body):]
}

// eolAt returns the ending of the line that holds text[at], else of the line before, else LF.
func eolAt(text string, at int) string {
	end := strings.IndexByte(text[at:], '\n') + at
	if end < at {
		end = strings.LastIndexByte(text, '\n')
	}
	if end > 0 && text[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func countLines(text string) int {
	n := strings.Count(text, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		n++
	}
	return n
}

// lineOf returns the number of the line that holds text[at].
func lineOf(text string, at int) int { return strings.Count(text[:at], "\n") + 1 }

func skipLines(text string, n int) string {
	for ; n > 0 && text != ""; n-- {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}
