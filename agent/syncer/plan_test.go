package syncer

import (
	"errors"
	"testing"

	"hsync/agent/gate"
	"hsync/transport"
)

func TestOnlyAHostWorthTheWaitIsAskedTwice(t *testing.T) {
	for name, c := range map[string]struct {
		options Options
		why     error
		want    bool
	}{
		"asleep":                  {Options{Timeout: gate.DefaultTimeout}, transport.ErrTimeout, false},
		"reached but slow":        {Options{}, errors.Join(transport.ErrTimeout, transport.ErrBusy), true},
		"agent starting":          {Options{}, transport.ErrRefused, true},
		"given more time":         {Options{Timeout: 2 * gate.DefaultTimeout}, transport.ErrTimeout, true},
		"no one waits":            {Options{Unattended: true}, transport.ErrTimeout, true},
		"its last offer is known": {Options{lastKnown: true}, transport.ErrRefused, false},
	} {
		if got := c.options.asksAgain(c.why, true); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
