package agent

import (
	"errors"
	"testing"

	"hsync/transport"
)

func TestOnlyAHostWorthTheWaitIsAskedTwice(t *testing.T) {
	for name, c := range map[string]struct {
		options SyncOptions
		why     error
		want    bool
	}{
		"asleep":                  {SyncOptions{Timeout: DefaultGateTimeout}, transport.ErrTimeout, false},
		"reached but slow":        {SyncOptions{}, errors.Join(transport.ErrTimeout, transport.ErrBusy), true},
		"agent starting":          {SyncOptions{}, transport.ErrRefused, true},
		"given more time":         {SyncOptions{Timeout: 2 * DefaultGateTimeout}, transport.ErrTimeout, true},
		"no one waits":            {SyncOptions{unattended: true}, transport.ErrTimeout, true},
		"its last offer is known": {SyncOptions{lastKnown: true}, transport.ErrRefused, false},
	} {
		if got := c.options.asksAgain(c.why); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
