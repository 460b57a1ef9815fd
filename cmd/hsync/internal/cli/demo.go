package cli

import (
	"github.com/urfave/cli/v2"

	"hsync/cmd/hsync/internal/demo"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name:        "demo",
		Usage:       "watch two real agents refuse a change, in a temporary folder",
		Description: "Example: hsync demo",
		Action:      func(c *cli.Context) error { return demo.Run(c.Context) },
	}
}
