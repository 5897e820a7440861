package units

import (
	"fmt"
	"strings"
	"unicode"
)

// Choose returns the index of the choice that name spells, in any case and with any dashes,
// underscores or spaces. For a wrong name, the error offers the nearest right one. What says what
// the choices are, such as "register".
func Choose(what, name string, choices []string) (int, error) {
	for i, choice := range choices {
		if fold(choice) == fold(name) {
			return i, nil
		}
	}
	if len(choices) == 0 {
		return -1, fmt.Errorf("there is no %s %q", what, name)
	}
	return -1, fmt.Errorf("there is no %s %q: the nearest is %s", what, name, Nearest(name, choices))
}

// Nearest returns the choice that is most like name, or "" if there are no choices. One that
// contains name comes before any that does not.
func Nearest(name string, choices []string) (nearest string) {
	name = fold(name)
	least := 0
	for i, choice := range choices {
		folded := fold(choice)
		cost := distance(name, folded)
		if !strings.Contains(folded, name) {
			cost += 1 << 16
		}
		if i == 0 || cost < least {
			nearest, least = choice, cost
		}
	}
	return nearest
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range len(b) {
			cost := min(above[j], above[j+1], row[j]) + 1
			if a[i] == b[j] {
				cost = above[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				cost = min(cost, older[j-1]+1)
			}
			row[j+1] = cost
		}
	}
	return row[len(b)]
}
