// Package anomaly flags unusual rows of a series as they come, with no labels or settings.
package anomaly

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/nodes"
)

// Detection is what a [Detector] makes of one row.
type Detection struct {
	// Score is how unusual the row is, as a multiple of the limit for an alarm.
	Score float64
	// Alarm marks the row at which an episode of scores above 1 begins, or grows much worse.
	Alarm bool
}

// Detector flags anomalies in series from their earlier rows alone. Two linear
// reservoirs summarise the last 16 and the last 256 rows of each column. A row is
// unusual if either state is far from every earlier one, or if a value is a new
// extreme, jumps further than any before, or is stuck.
//
// A Detector holds scratch, so it is for one goroutine. All that it learns of a
// series is in that series' [State].
type Detector struct {
	// Reservoirs is the graph that gives the states.
	Reservoirs *graph.Model

	stepper    *graph.Stepper
	in, states []float64
	search     search
}

// windows are the rows that the reservoirs summarise, each by order coefficients.
var windows = [...]int{16, 256}

const (
	order = 16
	// largestValue keeps squared distances finite.
	largestValue = 1e150
)

// NewDetector returns a detector for series of that many columns.
func NewDetector(columns int) (*Detector, error) {
	if err := memory.Check("the detector", float64(columns*len(windows)*order)*remembered); err != nil {
		return nil, err
	}
	g := graph.New(0)
	in := g.Add("input", nodes.Input{Width: columns})
	fast := g.Add("fast", nodes.LegendreDelay{Order: order, Window: float64(windows[0])}, in)
	slow := g.Add("slow", nodes.LegendreDelay{Order: order, Window: float64(windows[1])}, in)
	g.Add("states", nodes.Concatenate{}, fast, slow)
	model, err := g.Compile()
	if err != nil {
		return nil, err
	}
	d := &Detector{Reservoirs: model, in: make([]float64, columns), states: make([]float64, model.OutputWidth())}
	d.stepper, err = model.NewStepper()
	return d, err
}

// State is what a [Detector] has learnt of one series. It grows to at most
// 0.6 MB for each column. Files hold it as JSON, so its keys never change.
type State struct {
	Rows    int                   `json:"rows"`
	Columns []column              `json:"columns"`
	Windows [len(windows)]novelty `json:"windows"`
	Episode episode               `json:"episode"`

	state *graph.State
}

// NewState returns the state of a series that has had no rows.
func (d *Detector) NewState() *State {
	s := &State{state: d.Reservoirs.NewState(), Columns: make([]column, len(d.in))}
	for w := range s.Windows {
		s.Windows[w] = newNovelty(len(d.in))
	}
	return s
}

// Step scores the next row of a series, and learns from it. NaN marks a gap. A
// row that is refused leaves the state unchanged.
func (d *Detector) Step(s *State, row []float64) (Detection, error) {
	if len(row) != len(d.in) || len(s.Columns) != len(d.in) {
		return Detection{}, fmt.Errorf("anomaly: the row has %d values and the state %d columns; want %d", len(row), len(s.Columns), len(d.in))
	}
	if c := slices.IndexFunc(row, func(v float64) bool { return math.Abs(v) > largestValue }); c >= 0 {
		return Detection{}, fmt.Errorf("anomaly: column %d is %v; want a size of at most %v", c+1, row[c], largestValue)
	}
	score := 0.0
	for c, v := range row {
		own := &s.Columns[c]
		score = max(score, own.add(v))
		d.in[c] = own.Last - own.First // so that the reservoirs start at rest
	}
	if err := d.stepper.Step(s.state, d.in, d.states); err != nil {
		return Detection{}, err
	}
	for w, window := range windows {
		states := d.states[w*order*len(row):][:order*len(row)]
		score = max(score, s.Windows[w].add(&d.search, window, s.Rows, states, row, s.Columns))
	}
	// Each column is another chance of a false alarm, so many columns widen the limits.
	score /= 1 + 0.06*math.Log(float64(len(row)))
	s.Rows++
	return Detection{score, s.Episode.add(s.Rows, score)}, nil
}

// Detect scores each row of one series.
func Detect(series mat.Matrix) ([]Detection, error) {
	rows, columns := series.Dims()
	d, err := NewDetector(columns)
	if err != nil {
		return nil, err
	}
	state, row, list := d.NewState(), make([]float64, columns), make([]Detection, rows)
	for r := range list {
		if list[r], err = d.Step(state, mat.Row(row, r, series)); err != nil {
			return nil, fmt.Errorf("row %d: %w", r, err)
		}
	}
	return list, nil
}
