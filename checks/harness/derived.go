package harness

// Derived is something worked out from a file's bytes alone, once for all the checks and systems that ask. An agent
// keeps it until the file changes, so it should be small, and hold no part of the bytes.
type Derived[T any] struct{ From func(data []byte) T }

// Of gives the value for a file, which is shared and must not be changed. One that cannot be read gives the zero value.
func (d *Derived[T]) Of(inv *Inventory, p Path) (value T) {
	if found, err := inv.lookup(p); err == nil {
		value, _ = d.of(inv, found) // Inventory.Problems has the error.
	}
	return value
}

// OfDocument is Of for a document's file.
func (d *Derived[T]) OfDocument(doc *Document) T {
	value, _ := d.of(doc.inv, doc.file) // Inventory.Problems has the error.
	return value
}

// derivation is one link in an entry's list of Derived values.
type derivation struct {
	key  any
	next *derivation
	// value is a T, or the failure to read the file.
	once[any]
}

type readFailure struct{ err error }

func (d *Derived[T]) of(inv *Inventory, file *entry) (none T, err error) {
	value := file.derivation(d).get(func() any {
		data, err := inv.read(file)
		if err != nil {
			return readFailure{err}
		}
		return d.From(data)
	})
	if failure, failed := value.(readFailure); failed {
		return none, failure.err
	}
	return value.(T), nil
}

func (e *entry) derivation(key any) *derivation {
	for {
		first := e.derived.Load()
		for known := first; known != nil; known = known.next {
			if known.key == key {
				return known
			}
		}
		e.derived.CompareAndSwap(first, &derivation{key: key, next: first})
	}
}
