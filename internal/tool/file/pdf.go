package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"godspeed/internal/base/text"
	"godspeed/internal/model"
	"godspeed/internal/tool"
)

const (
	maxPages    = 20
	maxPDF      = 128 << 20
	maxWholePDF = 20 << 20
	pdfType     = "application/pdf"
)

type pdfArgs struct {
	Path  string `json:"file_path"`
	Pages any    `json:"pages"` // a number or a range
}

// PDF returns the pdf_read tool.
func PDF() tool.Tool {
	spec := tool.Spec{
		Name:        "pdf_read",
		Tier:        tool.ReadOnly,
		Description: "Read the text of a PDF, up to 20 pages at a time. It needs pdftotext.",
		Schema: []byte(`{"type":"object","properties":{"file_path":{"type":"string"},` +
			`"pages":{"type":["string","integer"],"description":"Such as 3, 1-5 or 21-; default: from the first"}},"required":["file_path"]}`),
		Examples: []string{`{"file_path":"docs/spec.pdf","pages":"4-9"}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args pdfArgs) (*tool.Action, error) {
		pages, err := parsePages(fmt.Sprint(cmp.Or(args.Pages, any(""))))
		if err != nil {
			return nil, err
		}
		action, err := reading(paths, args.Path, func(ctx context.Context, host tool.Host, path string) (tool.Result, error) {
			f, _, err := openExisting(host, path)
			if err != nil {
				return tool.Result{}, err
			}
			defer f.Close()
			return showPDF(ctx, host, f, pages)
		})
		if err == nil {
			action.Effects.Programs = true
		}
		return action, err
	})
}

func parsePages(pages string) (window, error) {
	from, to, isRange := strings.Cut(cmp.Or(strings.ReplaceAll(pages, " ", ""), "1-"), "-")
	first, err := strconv.Atoi(from)
	last := first
	if isRange && err == nil {
		last, err = strconv.Atoi(cmp.Or(to, strconv.Itoa(first+maxPages-1)))
	}
	if err != nil || first < 1 || last < first {
		return window{}, fmt.Errorf("pages is %q; give one page or one range, counted from 1, such as 3, 1-5 or 21-", pages)
	}
	return window{first: first, limit: last - first + 1}, nil
}

func readPDF(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	switch {
	case err != nil:
		return nil, err
	case !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")):
		return nil, errors.New("the file is not a PDF; read it with file_read")
	case len(data) > limit:
		return nil, fmt.Errorf("the PDF is larger than %d MiB; split it first", limit>>20)
	}
	return data, nil
}

// WholePDF returns a PDF as the model's own input, which cannot be redacted.
// It is for a file that the user has attached.
func WholePDF(r io.Reader) (tool.Result, error) {
	data, err := readPDF(r, maxWholePDF)
	if err != nil {
		return tool.Result{}, err
	}
	summary := "PDF, " + kibibytes(len(data)) + ", whole and not redacted, as pdftotext is not installed"
	return tool.Result{Text: "[A PDF, attached.]", Summary: summary, Media: []model.Media{{Type: pdfType, Data: data}}}, nil
}

// showPDF returns the text of a window of pages.
func showPDF(ctx context.Context, host tool.Host, r io.Reader, w window) (tool.Result, error) {
	data, err := readPDF(r, maxPDF)
	if err != nil {
		return tool.Result{}, err
	}
	w.limit = min(w.limit, maxPages)
	// A page on either side shows the redactor a secret that spans two, and tells whether the file goes on.
	first, last := max(w.first-1, 1), w.first+w.limit
	out, err := host.Exec(ctx, tool.Program{
		Argv:  []string{"pdftotext", "-layout", "-enc", "UTF-8", "-f", strconv.Itoa(first), "-l", strconv.Itoa(last), "-", "-"},
		Stdin: data, Timeout: time.Minute,
	})
	switch {
	case errors.Is(err, tool.ErrMissing):
		return tool.Result{}, fmt.Errorf("%w; the user can install it (poppler-utils, or poppler in Homebrew), or attach the PDF with @", err)
	case err != nil:
		return tool.Result{}, err
	case out.TimedOut:
		return tool.Result{}, errors.New("pdftotext took more than a minute; ask for fewer pages")
	case out.Exit != 0:
		return tool.Result{}, fmt.Errorf("pdftotext cannot read it: %s", text.Cut(strings.TrimSpace(host.Redact(string(out.Stderr))), 500))
	}
	const pageEnd = "\n\f\n" // on a line of its own, which no placeholder takes in
	pages := strings.Split(host.Redact(strings.ReplaceAll(string(out.Stdout), "\f", pageEnd)), pageEnd)
	if len(pages)-1 <= w.first-first {
		return tool.Result{}, fmt.Errorf("page %d is past the end of the PDF", w.first)
	}
	return w.showPages(pages[w.first-first : len(pages)-1]), nil
}

func (w window) showPages(pages []string) tool.Result {
	var b strings.Builder
	shown := 0
	for _, page := range pages[:min(len(pages), w.limit)] {
		page = cmp.Or(strings.Trim(text.Printable(page), "\n"), "[It has no text, and may be a scan. pdftoppm in shell makes an image of it for image_read.]")
		if shown > 0 && b.Len()+len(page) > soloWidth {
			break
		}
		fmt.Fprintf(&b, "[page %d]\n%s\n", w.first+shown, text.Cut(page, soloWidth))
		shown++
	}
	if shown < len(pages) {
		fmt.Fprintf(&b, "[The PDF goes on. For more, call pdf_read with pages \"%d-\".]\n", w.first+shown)
	}
	return tool.Result{Text: b.String(), Summary: text.Count(shown, "page")}
}
