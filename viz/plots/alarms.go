package plots

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tarn-rc/tarn/internal/label"
)

// Alarms shows the first six columns of a series above their anomaly score, with
// a line through each alarm.
type Alarms struct {
	Title  string
	Names  []string // of the columns
	Values mat.Matrix
	// Scores has one for each row. The limit is 1, and the plot cuts them off at 3.
	Scores []float64
	// Alarms are rows, from 0.
	Alarms []int

	// X or Times places every row. Without them the rows count from 1.
	X      []float64
	Times  []time.Time
	XLabel string
}

func (a Alarms) layout() (page, error) {
	rows, columns := dims(a.Values)
	if rows == 0 || len(a.Scores) != rows || slices.ContainsFunc(a.Alarms, func(r int) bool { return r < 0 || r >= rows }) {
		return page{}, errors.New("want some rows, a score for each, and alarms among them")
	}
	series := Forecast{Names: a.Names, Forecast: a.Values, X: a.X, Times: a.Times}
	x, xLabel, ticks, err := series.axis()
	if err := cmp.Or(series.check(), err); err != nil {
		return page{}, err
	}
	shown := min(columns, 6)
	p := page{title: a.Title, rowHeight: max(90, pageWidth*0.5/vg.Length(shown+1))}
	add := func(name string, y []float64) *plot.Plot {
		panel := newPanel("", name)
		panel.X.Tick.Marker = ticks
		panel.Add(curve{x, y, draw.LineStyle{Color: blue, Width: 0.6}})
		low, high := bounds(y)
		for _, r := range a.Alarms {
			panel.Add(curve{[]float64{x[r], x[r]}, []float64{low, high}, alarmStyle})
		}
		p.panels = append(p.panels, []*plot.Plot{panel})
		return panel
	}
	for c := range shown {
		add(series.name(c), column(a.Values, 0, c))
	}
	if shown < columns {
		p.title += fmt.Sprintf(" (first %d of %d columns)", shown, columns)
	}
	scores := make([]float64, rows)
	for r, score := range a.Scores {
		scores[r] = min(score, 3)
	}
	limit := curve{[]float64{x[0], x[rows-1]}, []float64{1, 1}, draw.LineStyle{Color: black, Width: 0.6, Dashes: []vg.Length{3, 2}}}
	last := add("score", scores)
	last.Add(limit)
	last.X.Label.Text = label.Line(cmp.Or(a.XLabel, xLabel), 60)
	p.key = []keyEntry{{"alarm", curve{style: alarmStyle}}, {"limit", limit}}
	for _, row := range p.panels {
		err = cmp.Or(err, widen(&row[0].X), widen(&row[0].Y))
	}
	return p, err
}

var alarmStyle = draw.LineStyle{Color: vermilion, Width: 0.8}
