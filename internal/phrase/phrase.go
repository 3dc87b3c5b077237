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

// Percent returns a share as a percentage, with a decimal only if it is below 1%.
func Percent(share float64) string {
	switch {
	case share < 0.001:
		return "under 0.1%"
	case share < 0.01:
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// Compared words the ratio of one amount to another, to stand before the other's
// name: "20% less than", "as much as", "4 times as much as".
func Compared(ratio float64) string {
	switch {
	case ratio < 0.01:
		return "over 99% less than"
	case ratio < 0.99:
		return Percent(1-ratio) + " less than"
	case ratio <= 1.01:
		return "as much as"
	case ratio < 3:
		return Percent(ratio-1) + " more than"
	}
	return fmt.Sprintf("%.0f times as much as", ratio)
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
