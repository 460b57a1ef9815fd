// Command hsync keeps one Claude Code setup working on every machine its owner has.
package main

import (
	"os"

	"hsync/cmd/hsync/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args))
}
