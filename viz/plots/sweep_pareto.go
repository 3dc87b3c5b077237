package plots

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// SweepPareto shows the first score against each of the others, and marks the
// trials of the Pareto front. All hold the same trials in the same order.
type SweepPareto struct {
	First  Trials
	Others []Trials
	Front  []bool // by trial
}

func (f SweepPareto) layout() (page, error) {
	y, err := f.First.scores()
	if err != nil {
		return page{}, err
	}
	if len(f.Others) == 0 || len(f.Front) != len(y.mean) || slices.ContainsFunc(f.Others, func(t Trials) bool { return len(t.Scores) != len(y.mean) }) {
		return page{}, errors.New("a Pareto plot needs another score and a mark for each trial")
	}
	p, columns := page{rowHeight: 260}, min(len(f.Others), 2)
	var panels []*plot.Plot
	for _, other := range f.Others {
		x, err := other.scores()
		if err != nil {
			return page{}, err
		}
		panel := newSweepPanel(other.Metric, f.First.Metric, columns, p.rowHeight)
		rest, front := f.marks(x, y, false), f.marks(x, y, true)
		if len(f.Others) == 1 { // the front of more scores is no line in this plane
			panel.Add(staircase(front, other.HigherIsBetter))
		}
		panel.Add(rest, front)
		panel.X.Tick.Marker, panel.Y.Tick.Marker = x.ticks(10/columns), y.ticks(6)
		if err := frame(panel); err != nil {
			return page{}, err
		}
		panels, p.key = append(panels, panel), []keyEntry{{f.First.trialName(y), rest}, {"Pareto front", front}}
	}
	p.panels = inRows(panels, columns)
	return p, nil
}

// marks returns the trials on or off the front that have both scores, from left to right.
func (f SweepPareto) marks(x, y scores, front bool) trialMarks {
	var trials []int
	for i := range f.Front {
		if f.Front[i] == front && finite(x.mean[i]+y.mean[i]) {
			trials = append(trials, i)
		}
	}
	slices.SortStableFunc(trials, func(a, b int) int { return cmp.Compare(x.mean[a], x.mean[b]) })
	m := trialMarks{colour: blue, radius: 1.8}
	if front {
		m.colour, m.radius = vermilion, 2.6
	}
	for _, i := range trials {
		m.x, m.mean, m.low, m.high = append(m.x, x.mean[i]), append(m.mean, y.mean[i]), append(m.low, y.low[i]), append(m.high, y.high[i])
	}
	return m
}

// staircase bounds the region that the front beats.
func staircase(front trialMarks, rightIsBetter bool) curve {
	line := curve{style: draw.LineStyle{Color: vermilion, Width: 0.6}}
	for k := 1; k < len(front.x); k++ {
		cornerX, cornerY := front.x[k], front.mean[k-1]
		if rightIsBetter {
			cornerX, cornerY = front.x[k-1], front.mean[k]
		}
		line.x = append(line.x, front.x[k-1], cornerX, front.x[k], front.x[k])
		line.y = append(line.y, front.mean[k-1], cornerY, front.mean[k], math.NaN())
	}
	return line
}
