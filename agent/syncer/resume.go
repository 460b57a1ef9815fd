package syncer

import (
	"context"

	"hsync/agent/internal/syncing"
)

// Resumption is the owner's word that this host's files are meant as git has left them.
type Resumption = syncing.Resumption

// PlanResume finds what pauses this host, and changes nothing.
func (s *Syncer) PlanResume(ctx context.Context) (*Resumption, error) {
	if err := s.State.Member.Require(); err != nil {
		return nil, err
	}
	return s.Ledger.PlanResume(ctx)
}
