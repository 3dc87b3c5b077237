package sweep

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ParseDimension reads "name=low:high", "name=low:high:log" or "name=a,b,c".
// A range may end in ":int" to keep it to whole numbers.
func ParseDimension(text string) (Dimension, error) {
	name, values, _ := strings.Cut(text, "=")
	d := Dimension{Name: strings.TrimSpace(name)}
	malformed := fmt.Errorf("sweep: the parameter %q is not name=low:high, name=low:high:log or name=a,b,c", text)
	parts := strings.Split(values, ":")
	if len(parts) == 1 {
		for choice := range strings.SplitSeq(values, ",") {
			d.Choices = append(d.Choices, strings.TrimSpace(choice))
		}
		if d.Name == "" || slices.Contains(d.Choices, "") {
			return d, malformed
		}
		return d, d.check()
	}
	var badLow, badHigh error
	d.Low, badLow = strconv.ParseFloat(strings.TrimSpace(parts[0]), 64)
	d.High, badHigh = strconv.ParseFloat(strings.TrimSpace(parts[1]), 64)
	d.Log, d.Whole = slices.Contains(parts[2:], "log"), slices.Contains(parts[2:], "int")
	if badLow != nil || badHigh != nil || slices.ContainsFunc(parts[2:], func(s string) bool { return s != "log" && s != "int" }) {
		return d, malformed
	}
	return d, d.check()
}

// String returns what [ParseDimension] reads.
func (d Dimension) String() string {
	if len(d.Choices) > 0 {
		return d.Name + "=" + strings.Join(d.Choices, ",")
	}
	text := d.Name + "=" + formatNumber(d.Low) + ":" + formatNumber(d.High)
	if d.Log {
		text += ":log"
	}
	if d.Whole {
		text += ":int"
	}
	return text
}
