// Godpowers records that a project's check passed on its exact code, and
// holds coding agents and CI to that record.
package main

import (
	"os"

	"godspeed/internal/proof/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
