package validate

import "strings"

// Suggest names the choice that a word is a slip for, or else all of them.
func Suggest(word string, choices []string) string {
	if len(choices) == 0 {
		return "this object has none, so write {}"
	}
	if near := nearest(word, choices); near != "" {
		return "did you mean " + near + "?"
	}
	return "choose from " + strings.Join(choices, ", ")
}

// nearest returns the choice that a word is a slip for, or "".
func nearest(word string, choices []string) (near string) {
	word = strings.ToLower(word[:min(len(word), 100)])
	tooFar := min(2, len(word)/2) + 1
	for _, choice := range choices {
		if len(choice)-len(word) >= tooFar || len(word)-len(choice) >= tooFar {
			continue
		}
		if away := distance(word, strings.ToLower(choice)); away < tooFar {
			near, tooFar = choice, away
		}
	}
	return near
}

// distance counts the letters to add, drop or change to turn one word into another.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
