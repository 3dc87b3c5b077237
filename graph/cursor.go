package graph

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// cursor walks down one sequence's table and turns its rows into a lane's
// inputs. Alignment and gaps are decided here and nowhere else.
type cursor struct {
	Lane
	pass *Pass
	// A step reads the current columns of its own row, and the delayed ones of
	// the row before.
	current, delayed []Span
	fed              int // the number of delayed columns

	sequence int
	table    blas64.General
	first    int    // the table row of the lane's first step
	next     int    // the first table row not yet read
	filled   []bool // for each step, whether an input was not observed
}

func newCursor(plan *Plan, pass *Pass, rows int) *cursor {
	c := &cursor{pass: pass, filled: make([]bool, rows)}
	for _, i := range plan.Inputs {
		span := plan.Nodes[i].Columns
		if pass.Aligned && plan.isFed(i) {
			c.delayed, c.fed = appendSpan(c.delayed, span), c.fed+span.Len()
		} else {
			c.current = appendSpan(c.current, span)
		}
	}
	c.Inputs, c.Next = NewBlock(rows, plan.InputWidth), make([]float64, plan.InputWidth)
	c.Observed, c.Resident = make([]float64, plan.InputWidth), make([]mat.Matrix, len(pass.Resident))
	for _, i := range pass.Taps {
		c.Taps = append(c.Taps, NewBlock(rows, plan.Width(i)))
	}
	return c
}

// appendSpan adds a span to a list, as part of the last if they touch.
func appendSpan(list []Span, span Span) []Span {
	if last := len(list) - 1; last >= 0 && list[last].End == span.Start {
		list[last].End = span.End
		return list
	}
	return append(list, span)
}

// begin puts the cursor at the top of a table.
func (c *cursor) begin(table blas64.General, s *State) {
	c.table, c.State, c.next = table, s, 0
	if c.pass.Aligned && !s.Aligned {
		for _, span := range c.delayed {
			for column := span.Start; column < span.End; column++ {
				s.Held[column] = math.NaN()
			}
		}
	}
	s.Aligned = c.pass.Aligned
	copy(c.Observed, s.Held)
}

func (c *cursor) row(r int) []float64 { return c.table.Data[r*c.table.Stride:][:c.table.Cols] }

// load fills the lane with the next run of steps that are all open loop or all
// closed. Rows that come before every column has had a value make no step.
func (c *cursor) load() error {
	s, steps, primed := c.State, 0, false
	c.Closed = false
	for steps < len(c.filled) && c.next < c.table.Rows {
		row := c.row(c.next)
		missing, err := c.countGaps(row, c.delayed)
		if err != nil {
			return err
		}
		closed := missing > 0 && !c.pass.Training
		if steps > 0 && closed != c.Closed {
			break
		}
		carried, err := c.countGaps(row, c.current)
		if err != nil {
			return err
		}
		copyObserved(s.Held, row, c.current)
		if primed = primed || simd.NonFinite(s.Held) < 0; primed {
			copy(c.Inputs.Data[steps*len(row):(steps+1)*len(row)], s.Held)
			c.filled[steps], c.Closed = carried > 0 || (s.Filled && c.fed > 0), closed
			steps++
		}
		copyObserved(s.Held, row, c.delayed)
		copyObserved(c.Observed, row, c.delayed)
		s.Filled = missing > 0
		c.next++
		if c.Closed && missing < c.fed {
			break // the next step reads both estimates and observations
		}
		if missing+carried == 0 {
			steps += c.loadGapless(steps)
		}
	}
	c.first, c.Inputs = c.next-steps, c.Inputs.Resized(steps)
	return nil
}

// loadGapless is the fast path of load. After a row without gaps, it appends to the lane's
// first steps all the following rows that have none, as far as there is room. It returns
// their number.
func (c *cursor) loadGapless(steps int) int {
	rows, width := c.countGapless(min(len(c.filled)-steps, c.table.Rows-c.next)), c.table.Cols
	if rows == 0 {
		return 0
	}
	inputs := c.Inputs.Resized(steps + rows).Data[steps*width:]
	for delay, spans := range [][]Span{c.current, c.delayed} {
		for _, span := range spans {
			linalg.CopyRows(inputs[span.Start:], width, c.table.Data[(c.next-delay)*c.table.Stride+span.Start:], c.table.Stride, rows, span.Len())
		}
	}
	clear(c.filled[steps:][:rows])
	c.next += rows
	copy(c.State.Held, c.row(c.next-1))
	copy(c.Observed, c.State.Held)
	return rows
}

// countGapless counts the next rows that are all finite, up to most. It checks blocks of
// growing size, so that a gap close by is cheap to find.
func (c *cursor) countGapless(most int) int {
	width, rows := c.table.Cols, 0
	for rows < most {
		more := 1
		if c.table.Stride == width {
			more = min(1+8*rows, most-rows)
		}
		if bad := simd.NonFinite(c.table.Data[(c.next+rows)*c.table.Stride:][:more*width]); bad >= 0 {
			return rows + bad/width
		}
		rows += more
	}
	return rows
}

// countGaps counts the missing values among some columns of the next row.
func (c *cursor) countGaps(row []float64, columns []Span) (int, error) {
	missing := 0
	for _, span := range columns {
		for k, v := range span.Of(row) {
			if v-v != 0 {
				if !c.pass.Bridge || !math.IsNaN(v) {
					return 0, &InputError{c.next, span.Start + k, v}
				}
				missing++
			}
		}
	}
	return missing, nil
}

// copyObserved copies some columns of a row to held, except those that are missing.
func copyObserved(held, row []float64, columns []Span) {
	for _, span := range columns {
		for k, v := range span.Of(row) {
			if !math.IsNaN(v) {
				held[span.Start+k] = v
			}
		}
	}
}

// updateState counts the steps that the lane took. After a closed loop it also stores the
// estimates that the next step will read.
func (c *cursor) updateState() {
	c.State.Step += int64(c.Good)
	if !c.Closed {
		return
	}
	for _, span := range c.delayed {
		copy(span.Of(c.State.Held), span.Of(c.Next))
	}
	copyObserved(c.State.Held, c.row(c.next-1), c.delayed)
}

func (c *cursor) fillTile(tile *Tile) {
	tile.Sequence, tile.Row, tile.Step = c.sequence, c.first, c.State.Step
	tile.Filled, tile.Resident, tile.Err = c.filled[:c.Good], c.Resident, c.Err
	tile.Taps = tile.Taps[:0]
	for k := range c.pass.Taps {
		tile.Taps = append(tile.Taps, c.Taps[k].Resized(c.Good))
	}
}
