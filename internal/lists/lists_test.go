package lists

import (
	"slices"
	"strings"
	"testing"
)

func TestFindGivesTheFirstOrZero(t *testing.T) {
	isEven := func(n int) bool { return n%2 == 0 }
	if first, none := Find([]int{1, 4, 6}, isEven), Find([]int{1, 3}, isEven); first != 4 || none != 0 {
		t.Errorf("got %d and %d, want 4 and 0", first, none)
	}
}

// Callers tell "none" by nil, and JSON tells it from an empty list.
func TestMapOfNothingIsNil(t *testing.T) {
	if got := Map([]string{}, strings.ToUpper); got != nil {
		t.Errorf("got %#v", got)
	}
	if got := Map([]string{"b", "a"}, strings.ToUpper); !slices.Equal(got, []string{"B", "A"}) {
		t.Errorf("got %q", got)
	}
}

func TestDistinctSorts(t *testing.T) {
	if got := Distinct([]string{"b", "a", "b"}); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %q", got)
	}
}
