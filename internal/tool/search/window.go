package search

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	firstRead  = 64 << 10 // so that little of a binary file is read
	sniffSize  = 8000     // as in git, a NUL this early means binary
	windowSize = 1 << 20
	maxWindow  = 64 << 20
	// margin is more than the longest secret that spans lines.
	margin = 64 << 10
)

var (
	errBinary   = errors.New("binary file")
	errLongLine = errors.New("a line is tens of megabytes long")
)

// window is a run of whole lines from a file. The part to search has a margin
// on each side, for context and so that redaction sees all of each secret.
type window struct {
	text       []byte
	start, end int // of the part to search
	line       int // the number of the first line of text
}

// windows reads files through one buffer.
type windows struct{ buf []byte }

// each passes the windows of a file to use, until that returns false.
func (ws *windows) each(r io.Reader, use func(window) bool) error {
	r, n, err := ws.begin(r)
	w := window{line: 1}
	for {
		for err == nil && n < len(ws.buf) {
			var got int
			got, err = r.Read(ws.buf[n:])
			n += got
		}
		if errors.Is(err, io.EOF) {
			w.text, w.end = ws.buf[:n], n
			use(w)
			return nil
		} else if err != nil {
			return err
		}
		w.text = ws.buf[:startOfLine(ws.buf, n)]
		if w.end = startOfLine(w.text, len(w.text)-margin); w.end <= w.start {
			if n >= maxWindow {
				return errLongLine
			}
			ws.buf = slices.Grow(ws.buf, n)[:2*n]
			continue
		}
		if !use(w) {
			return nil
		}
		done := startOfLine(w.text, w.end-margin)
		w.line += bytes.Count(w.text[:done], []byte("\n"))
		w.start = w.end - done
		n = copy(ws.buf, ws.buf[done:])
	}
}

// begin reads the first n bytes of text into the buffer, and returns a reader of the rest.
func (ws *windows) begin(file io.Reader) (rest io.Reader, n int, err error) {
	ws.buf = ws.buf[:windowSize]
	n, err = file.Read(ws.buf[:firstRead])
	switch first := ws.buf[:n]; {
	case bytes.HasPrefix(first, []byte("\xef\xbb\xbf")), bytes.HasPrefix(first, []byte("\xff\xfe")), bytes.HasPrefix(first, []byte("\xfe\xff")):
		// This is text.Decode as a stream.
		whole := io.MultiReader(bytes.NewReader(slices.Clone(first)), file)
		return transform.NewReader(whole, unicode.BOMOverride(transform.Nop)), 0, nil
	case bytes.IndexByte(first[:min(n, sniffSize)], 0) >= 0:
		return nil, 0, errBinary
	}
	return file, n, err
}
