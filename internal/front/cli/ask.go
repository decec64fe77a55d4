package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"godspeed/internal/base/text"
)

// unless returns what wait returns, unless ctx ends first. It is for reads that cannot be cancelled.
func unless[T any](ctx context.Context, wait func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = wait()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		var zero T
		return zero, context.Cause(ctx)
	}
}

// attended reports whether a person is there to answer.
func attended() bool { return isTerminal(os.Stdin) && isTerminal(os.Stderr) }

// confirm asks a question whose default answer is no.
func confirm(ctx context.Context, question string) bool {
	fmt.Fprintf(os.Stderr, "%s [y/N] ", text.Printable(question))
	line, _ := unless(ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') })
	line = strings.ToLower(strings.TrimSpace(line))
	return line == "y" || line == "yes"
}

func offerPull(ctx context.Context) func(name string) bool {
	return func(name string) bool {
		return attended() && confirm(ctx, "Download "+name+" with Ollama? It is free, runs on this machine, and may take gigabytes.")
	}
}

// pullProgress draws a bar for each step of a download, on one line.
func pullProgress() func(status string, done, total int64) {
	const width = 30
	drawing := false
	return func(status string, done, total int64) {
		if total > 0 {
			filled := int(min(done, total) * width / total)
			fmt.Fprintf(os.Stderr, "\r[%-*s] %3d%% of %d MB  ", width, strings.Repeat("=", filled), done*100/total, total/1e6)
		} else {
			if drawing {
				warn("")
			}
			warn(status)
		}
		drawing = total > 0
	}
}
