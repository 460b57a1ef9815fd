package probe

import (
	"context"

	"hsync/internal/gitdir"
)

// AskGit runs one command with the care that Git takes. It must be one that reads no working file.
func (p *Prober) AskGit(ctx context.Context, in gitdir.Checkout, args ...string) (string, error) {
	return (&repository{survey: p.survey(), Checkout: in}).git(ctx, "", args...)
}
