package series

import (
	"math"
	"regexp"
	"slices"
)

// stampName is a name that means a time if its numbers could be one.
var stampName = regexp.MustCompile(`(?i)[_ ](?:at|ts|on)$|^(?:created|updated|modified|when)|epoch|stamp|millis|(?-i:[a-z](?:At|Time)$)`)

// judgeUnix finds whether a column's first numbers could count the time since
// 1970, as they can if they lie between 1973 and 2128. They surely do if they
// also keep a clock's beat, as a population of 1.4e9 does not, or run one way
// under a time's name.
func (c *column) judgeUnix(values []float64) {
	for ticks := 1.0; ticks <= 1e9 && len(values) > 0; ticks *= 1000 {
		if slices.Min(values) >= 1e8*ticks && slices.Max(values) < 5e9*ticks {
			steps, named := strides(values), isTimeName(c.name) || stampName.MatchString(c.name)
			c.ticks, c.isUnix = ticks, named && (steps != nil || slices.IsSorted(values)) || keepsTime(steps, ticks)
		}
	}
}

// mostRows is the share of a column's rows that must agree. The others may span a gap,
// or start another series.
const mostRows = 0.75

// strides returns, in increasing order, the distances between neighbours that
// differ. It returns nil unless there are a few, and most run one way.
func strides(values []float64) []float64 {
	var up, down []float64
	for i := 1; i < len(values); i++ {
		if d := values[i] - values[i-1]; d > 0 {
			up = append(up, d)
		} else if d < 0 {
			down = append(down, -d)
		}
	}
	if len(down) > len(up) {
		up, down = down, up
	}
	if len(up) < 4 || float64(len(up)) < mostRows*float64(len(up)+len(down)) {
		return nil
	}
	slices.Sort(up)
	return up
}

// keepsTime reports whether most strides are whole hours, or one step that
// divides a day, give or take a logger's jitter.
func keepsTime(strides []float64, ticks float64) bool {
	if strides == nil {
		return false
	}
	step, hours, beats := usual(strides), 0.0, 0.0
	perDay := secondsPerDay * ticks / step
	for _, d := range strides {
		if math.Mod(d, 3600*ticks) == 0 {
			hours++
		}
		if math.Abs(d-step) <= 0.05*step && math.Abs(perDay-math.Round(perDay)) < 1e-9*perDay {
			beats++
		}
	}
	return max(hours, beats) >= mostRows*float64(len(strides))
}
