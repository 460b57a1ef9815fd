package wire

// Misplaced is something that a host keeps although it belongs to others.
const Misplaced WaitCause = "misplaced"
