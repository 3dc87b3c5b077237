// Package phrase words the parts that messages have in common.
package phrase

import (
	"fmt"
	"strings"
)

// Count returns a number with its noun: "1 row", "2 rows", "2 series".
func Count(n int, noun string) string {
	if n != 1 && !strings.HasSuffix(noun, "s") {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// List returns the first few names, and how many more there are.
func List(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Quote shows users' text in a message, shortened and with no control characters.
func Quote(text string) string {
	const most = 80
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return fmt.Sprintf("%q", text)
}

// QuoteAll is [List] of quoted names.
func QuoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return List(quoted)
}
