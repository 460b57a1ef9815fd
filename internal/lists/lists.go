// Package lists has the few operations on slices that package slices lacks.
package lists

import (
	"cmp"
	"slices"
)

// Find gives the first item that passes a test, or else the zero value.
func Find[T any](items []T, test func(T) bool) (found T) {
	if at := slices.IndexFunc(items, test); at >= 0 {
		return items[at]
	}
	return found
}

// Map gives what turn makes of each item, in order. It is nil when there are none.
func Map[T, U any](items []T, turn func(T) U) []U {
	turned := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		turned = append(turned, turn(item))
	}
	return turned
}

// Distinct sorts items in place, and gives each of them once.
func Distinct[T cmp.Ordered](items []T) []T {
	slices.Sort(items)
	return slices.Compact(items)
}
