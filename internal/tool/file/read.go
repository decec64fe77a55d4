package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

const (
	maxFile      = 16 << 20 // the largest file that is held in memory, and so can be changed
	defaultLimit = 2000
	sniffSize    = 8 << 10
)

type readArgs struct {
	Path   string `json:"file_path"`
	Offset int    `json:"offset"`
	Limit  int    `json:"limit"`
}

// Read returns the file_read tool.
func Read(tracker *Tracker) tool.Tool {
	spec := tool.Spec{
		Name:        "file_read",
		Aliases:     []string{"read_file", "read"},
		Tier:        tool.ReadOnly,
		Description: "Read a file (also an image, PDF or notebook), or list a folder. Each line is shown after its number and a tab, which are not in the file.",
		Schema: []byte(`{"type":"object","properties":{"file_path":{"type":"string","description":"Relative path"},` +
			`"offset":{"type":"integer","description":"Only for a long file: first line"},` +
			`"limit":{"type":"integer","description":"Only for a long file: number of lines"}},"required":["file_path"]}`),
		Examples: []string{`{"file_path":"src/app.py"}`, `{"file_path":"build.log","offset":500,"limit":100}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args readArgs) (*tool.Action, error) {
		if args.Offset < 0 {
			return nil, errors.New("offset counts from 1, the first line; to see the end of a file, run tail with shell")
		}
		if args.Limit <= 0 {
			args.Limit = defaultLimit
		}
		action, err := reading(paths, args.Path, func(ctx context.Context, host tool.Host, path string) (tool.Result, error) {
			return read(ctx, host, tracker, path, window{first: max(args.Offset, 1), limit: args.Limit})
		})
		if err == nil { // only a PDF needs a program, which keeps a read from running beside others
			action.Effects.Programs = hasExtension(action.Effects.Reads[0], ".pdf")
		}
		return action, err
	})
}

// reading returns the action that calls show with the real form of path.
func reading(paths tool.Paths, path string, show func(context.Context, tool.Host, string) (tool.Result, error)) (*tool.Action, error) {
	path, err := resolve(paths, path)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, host tool.Host) (tool.Result, error) { return show(ctx, host, path) }
	effects := tool.Effects{Reads: append([]string{path}, nearFolder(paths, path)...)}
	return &tool.Action{Subject: paths.Show(path), Effects: effects, Run: run}, nil
}

func resolve(paths tool.Paths, path string) (string, error) {
	if strings.TrimSpace(path) == "" {
		return "", errors.New("file_path is empty; give a path from the project folder, which glob_search can find")
	}
	return paths.Resolve(path)
}

func read(ctx context.Context, view tool.Host, tracker *Tracker, path string, w window) (tool.Result, error) {
	f, info, err := openExisting(view, path)
	if err != nil {
		return tool.Result{}, err
	}
	defer f.Close()
	if info.IsDir() {
		return listFolder(view, f, path)
	}
	var (
		result tool.Result
		source io.Reader = f
		data   []byte
	)
	if info.Size() <= maxFile {
		if data, err = readAll(f, info.Size()); err != nil {
			return result, err
		}
		source = io.MultiReader(bytes.NewReader(data), f)
	}
	if hasExtension(path, ".ipynb") {
		if nb, err := parseNotebook(text.Decode(data)); err == nil { // a broken one is shown as it is, to be repaired
			source = strings.NewReader(nb.render(view))
		}
	}
	r, binary := textReader(source, info.Size())
	start, _ := r.Peek(512)
	switch kind := http.DetectContentType(start); {
	case slices.Contains(ImageTypes(), kind):
		result, err = showImage(r)
	case kind == pdfType && hasExtension(path, ".pdf"):
		result, err = showPDF(ctx, view, r, w)
	case kind == pdfType:
		result = tool.Result{Text: "[" + view.Show(path) + " is a PDF. Read it with pdf_read.]", Summary: "PDF"}
	case binary:
		result.Summary = "binary"
		result.Text = fmt.Sprintf("[%s is a binary file of %s. To look into it, run file or od with shell.]",
			view.Show(path), text.Count(int(info.Size()), "byte"))
	default:
		result, err = w.show(ctx, view, r)
	}
	if err != nil {
		return result, err
	}
	if data != nil {
		result.Seen = tracker.read(path, data)
	}
	return result, nil
}

// openExisting is open with an error that helps to find a missing file.
func openExisting(view tool.View, path string) (*os.File, fs.FileInfo, error) {
	f, info, err := open(view, path)
	if absent(err) {
		err = missing(view, path, "Find it with glob_search.")
	}
	return f, info, err
}

func open(view tool.View, path string) (*os.File, fs.FileInfo, error) {
	f, err := view.Open(path)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// readAll reads a file of about size bytes, and stops just past maxFile should it grow.
func readAll(f *os.File, size int64) ([]byte, error) {
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := buf.ReadFrom(io.LimitReader(f, maxFile+1))
	return buf.Bytes(), err
}

// textReader returns the text of a file, and whether it is binary instead. A
// read error is left for the next read to meet.
func textReader(source io.Reader, size int64) (r *bufio.Reader, binary bool) {
	buffer := int(min(max(size, sniffSize), 256<<10))
	r = bufio.NewReaderSize(source, buffer)
	start, _ := r.Peek(len(utf8BOM))
	f := formatOf(start)
	_, _ = r.Discard(len(f.bom))
	if f.utf16 != nil {
		r = bufio.NewReaderSize(f.utf16.NewDecoder().Reader(r), buffer)
	}
	start, _ = r.Peek(sniffSize)
	return r, bytes.IndexByte(start, 0) >= 0
}
