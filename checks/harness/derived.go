package harness

// Derived is something worked out from a file's bytes alone, once for all the checks and systems that ask.
type Derived[T any] struct{ From func(data []byte) T }

// Of gives the value for a file, which is shared and must not be changed. One that cannot be read gives the zero value.
func (d *Derived[T]) Of(inv *Inventory, p Path) (value T) {
	found, err := inv.lookup(p)
	if err != nil {
		return value
	}
	derived := &inv.lasting(found.path).derived
	values, known := derived.Load(d)
	if !known {
		values, _ = derived.LoadOrStore(d, new(memo[T]))
	}
	value, _ = values.(*memo[T]).get(found.path, func() (none T, err error) { // Inventory.Problems has the error.
		data, err := inv.read(found)
		if err != nil {
			return none, err
		}
		return d.From(data), nil
	})
	return value
}
