package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"godspeed/internal/model"
	"godspeed/internal/tool"
)

// MaxImage is the size of the largest image that a model is sent.
const MaxImage = 20 << 20

// ErrNotImage says that some bytes are in none of the formats that models take.
var ErrNotImage = errors.New("not a PNG, JPEG, GIF or WebP image")

// ImageTypes returns the types of image that models take, the most common first.
func ImageTypes() []string { return []string{"image/png", "image/jpeg", "image/gif", "image/webp"} }

// ReadImage reads an image of at most MaxImage bytes, and tells its type by its content.
func ReadImage(r io.Reader) (model.Media, error) {
	start, err := io.ReadAll(io.LimitReader(r, 512))
	if err != nil {
		return model.Media{}, err
	}
	kind := http.DetectContentType(start)
	if !slices.Contains(ImageTypes(), kind) {
		return model.Media{}, ErrNotImage
	}
	rest, err := io.ReadAll(io.LimitReader(r, MaxImage))
	if err != nil {
		return model.Media{}, err
	}
	if len(start)+len(rest) > MaxImage {
		return model.Media{}, fmt.Errorf("the image is larger than %d MiB; scale it down", MaxImage>>20)
	}
	return model.Media{Type: kind, Data: append(start, rest...)}, nil
}

// Image returns the image_read tool.
func Image() tool.Tool {
	spec := tool.Spec{
		Name:        "image_read",
		Aliases:     []string{"view_image"},
		Tier:        tool.ReadOnly,
		Description: "Look at a PNG, JPEG, GIF or WebP image. It may be up to 20 MiB.",
		Schema:      []byte(`{"type":"object","properties":{"file_path":{"type":"string"}},"required":["file_path"]}`),
		Examples:    []string{`{"file_path":"docs/screenshot.png"}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args readArgs) (*tool.Action, error) {
		return reading(paths, args.Path, func(_ context.Context, host tool.Host, path string) (tool.Result, error) {
			f, _, err := openExisting(host, path)
			if err != nil {
				return tool.Result{}, err
			}
			defer f.Close()
			return showImage(f)
		})
	})
}

func showImage(r io.Reader) (tool.Result, error) {
	image, err := ReadImage(r)
	if err != nil {
		return tool.Result{}, err
	}
	return tool.Result{Text: "[An image, attached.]", Summary: "image, " + kibibytes(len(image.Data)), Media: []model.Media{image}}, nil
}

func kibibytes(size int) string { return fmt.Sprintf("%d KiB", (size+1023)>>10) }
