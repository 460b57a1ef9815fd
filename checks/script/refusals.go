package script

import "slices"

func (s *Script) hasDenial() bool { return s.Says("ecision") && denial().MatchString(s.Source) }

// DropsRefusals reports whether all that refuses is the exit 2 of children whose failure is passed over.
func (t *Trace) DropsRefusals() bool {
	dropped := func(s *Script) bool { return s.ExitsTwo && s.isPassedOver() && !s.hasDenial() }
	kept := func(s *Script) bool { return (s.ExitsTwo || s.hasDenial()) && !dropped(s) }
	return !t.Command.FailureBlocks() && slices.ContainsFunc(t.Scripts, dropped) && !slices.ContainsFunc(t.Scripts, kept)
}

// isPassedOver reports whether the script's status, or that of one that led to it, is handled and goes no further.
func (s *Script) isPassedOver() bool {
	for ; s != nil; s = s.From.Script {
		if s.Caller != nil && s.Start != Sourced && s.Caller.Tolerated && !s.Caller.Decides {
			return true
		}
	}
	return false
}
