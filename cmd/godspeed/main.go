// Command godspeed is a terminal coding agent whose work is contained,
// reversible, verified and on record.
package main

import (
	"os"

	"godspeed/internal/front/cli"
	"godspeed/internal/guard/sandbox"
)

func main() {
	sandbox.Main()
	os.Exit(cli.Main(os.Args[1:]))
}
