package anomaly

import "math"

// column follows the values of one column, and scores what a single value can show.
type column struct {
	// Rows counts from its first value, and Values those that were not gaps.
	Rows   int     `json:"rows"`
	Values int     `json:"values"`
	First  float64 `json:"first"`
	Last   float64 `json:"last"`
	Least  float64 `json:"least"`
	Most   float64 `json:"most"`
	// Change is the mean size of the last 500 or so changes from one row to the next,
	// and Jump is their record.
	Change float64 `json:"change"`
	Jump   float64 `json:"jump"`
	// Run is how many rows the last value has lasted, or 0 after a gap. Longest is
	// the longest run before it.
	Run     int `json:"run"`
	Longest int `json:"longest"`
}

// settled is how many values a record must rest on.
const settled = 100

// add returns a value's score, and learns from it.
func (c *column) add(v float64) (score float64) {
	if math.IsNaN(v) {
		c.Rows, c.Run = c.Rows+min(c.Values, 1), 0
		return 0
	}
	if c.Values == 0 {
		c.First, c.Least, c.Most = v, v, v
	}
	score = c.extreme(v)
	if c.Run > 0 {
		score = max(score, c.jump(math.Abs(v-c.Last)), c.stuck(v))
	}
	c.Rows, c.Values, c.Run, c.Last = c.Rows+1, c.Values+1, c.Run+1, v
	return score
}

// extreme scores a value that widens the range: after n values, the new range over
//
//	(1.03 + (30/n)²)·range + 0.75·change
//
// So noise or a trend may set small records without an alarm.
func (c *column) extreme(v float64) float64 {
	n, before := float64(c.Values), c.Most-c.Least
	c.Least, c.Most = min(c.Least, v), max(c.Most, v)
	if c.Most-c.Least == before || n < 20 {
		return 0
	}
	return (c.Most - c.Least) / ((1.03+900/(n*n))*before + 0.75*c.Change + c.resolution())
}

// jump scores a change by its size over 1.3·record + mean change. The record at
// most doubles in a row, so one huge spike does not hide all that follow.
func (c *column) jump(size float64) (score float64) {
	record := size
	if c.Values > settled && c.Jump > 0 {
		score, record = size/(1.3*c.Jump+c.Change+c.resolution()), min(size, 2*c.Jump)
	}
	c.Change += (size - c.Change) / float64(min(c.Values, 500))
	c.Jump = max(c.Jump, record)
	return score
}

// stuck scores a value that repeats by its run over 10 + 5·(the longest before).
// A column that has never moved is not stuck.
func (c *column) stuck(v float64) float64 {
	if v != c.Last {
		c.Longest, c.Run = max(c.Longest, c.Run), 0
	}
	if c.Values < settled || c.Longest == 0 {
		return 0
	}
	return float64(c.Run+1) / float64(10+5*c.Longest)
}

// resolution is the size below which a difference counts as rounding.
func (c *column) resolution() float64 {
	return max(1e-6*(c.Most-c.Least), 1e-12*math.Abs(c.First), 1/largestValue)
}
