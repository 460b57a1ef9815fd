package transport

import (
	"context"
	"errors"
	"fmt"

	"hsync/transport/internal/machine"
)

// Two machines with one key would be one host, and either could answer a gate for both. A copy gives itself away by
// its machine's id. Where that was copied too, as with a virtual machine, a peer notices the two agents.

// ErrCloned means that two machines hold one key.
var ErrCloned = errors.New("its state folder was copied")

type cloneError string

func (e cloneError) Error() string        { return string(e) }
func (e cloneError) Is(target error) bool { return target == ErrCloned }

// Copied is an error if the key was made on another machine. Until Claim, such a host neither calls nor listens.
func (f *Fleet) Copied() error {
	if !f.current().copied() {
		return nil
	}
	return cloneError(fmt.Sprintf("the state folder was copied from another machine, with the key of %s: "+
		"run `hsync join CODE` to make this a host of its own, or `hsync init --moved` if it replaces that machine", f.Self().Name))
}

// Claim says that the key has moved to this machine.
func (f *Fleet) Claim() error {
	return f.update(context.Background(), func(s *state) error {
		s.Machine = machine.Mark()
		return nil
	})
}

func (s *state) copied() bool {
	return s.Machine != "" && machine.Mark() != "" && s.Machine != machine.Mark()
}
