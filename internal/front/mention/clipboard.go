package mention

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"godspeed/internal/base/text"
	"godspeed/internal/model"
	"godspeed/internal/tool/file"
)

const clipboardTimeout = 10 * time.Second

// ErrNoImage says that the clipboard is empty or holds something else.
var ErrNoImage = errors.New("the clipboard holds no image")

// paster is a program that prints the clipboard.
type paster struct {
	program, install string
	// types are the arguments that list the types on offer. If there are any,
	// the chosen type is the last argument of paste.
	types, paste []string
	decode       func(printed string) ([]byte, error) // nil for an image printed as it is
}

// pasters returns the programs that may reach the clipboard here, best first.
func pasters() (list []paster) {
	if runtime.GOOS == "darwin" {
		return []paster{{program: "osascript", paste: []string{"-e", "try", "-e", "the clipboard as «class PNGf»", "-e", "end try"}, decode: func(printed string) ([]byte, error) {
			return hex.DecodeString(strings.TrimSuffix(strings.TrimPrefix(printed, "«data PNGf"), "»"))
		}}}
	}
	if runtime.GOOS == "windows" || os.Getenv("WSL_DISTRO_NAME") != "" {
		const script = `Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $i = [Windows.Forms.Clipboard]::GetImage(); ` +
			`if ($i) { $m = New-Object IO.MemoryStream; $i.Save($m, [Drawing.Imaging.ImageFormat]::Png); [Console]::Out.Write([Convert]::ToBase64String($m.ToArray())) }`
		list = append(list, paster{program: "powershell.exe", paste: []string{"-NoProfile", "-NonInteractive", "-STA", "-Command", script}, decode: base64.StdEncoding.DecodeString})
	}
	if os.Getenv("WAYLAND_DISPLAY") != "" {
		list = append(list, paster{program: "wl-paste", install: " (from wl-clipboard)", types: []string{"--list-types"}, paste: []string{"--no-newline", "--type"}})
	}
	if os.Getenv("DISPLAY") != "" {
		paste := []string{"-selection", "clipboard", "-o", "-t"}
		list = append(list, paster{program: "xclip", types: append(slices.Clip(paste), "TARGETS"), paste: paste})
	}
	return list
}

// ClipboardImage returns the image on the clipboard, or ErrNoImage.
func ClipboardImage(ctx context.Context) (model.Media, error) {
	ctx, cancel := context.WithTimeout(ctx, clipboardTimeout)
	defer cancel()
	var missing []string
	for _, p := range pasters() {
		if _, err := exec.LookPath(p.program); err == nil {
			return p.image(ctx)
		}
		missing = append(missing, p.program+p.install)
	}
	if missing == nil {
		return model.Media{}, errors.New("there is no display for wl-paste or xclip to read a clipboard from; save the image and mention it with @")
	}
	return model.Media{}, fmt.Errorf("to paste an image, install %s", strings.Join(missing, " or "))
}

func (p paster) image(ctx context.Context) (model.Media, error) {
	args := p.paste
	if p.types != nil {
		offered, err := p.run(ctx, p.types)
		if err != nil {
			return model.Media{}, err
		}
		kinds := file.ImageTypes()
		i := slices.IndexFunc(kinds, func(kind string) bool { return slices.Contains(strings.Fields(string(offered)), kind) })
		if i < 0 {
			return model.Media{}, ErrNoImage
		}
		args = append(slices.Clip(args), kinds[i])
	}
	data, err := p.run(ctx, args)
	if err == nil && p.decode != nil {
		data, err = p.decode(strings.TrimSpace(string(data)))
	}
	if err != nil {
		return model.Media{}, err
	}
	image, err := file.ReadImage(bytes.NewReader(data))
	if errors.Is(err, file.ErrNotImage) {
		err = ErrNoImage
	}
	return image, err
}

func (p paster) run(ctx context.Context, args []string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, p.program, args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s did not answer: %w", p.program, ctx.Err())
	case failed: // which is also how wl-paste and xclip tell of an empty clipboard
		return nil, fmt.Errorf("%w (%s: %s)", ErrNoImage, p.program, text.Line(string(exit.Stderr), 100))
	}
	return out, err
}
