package plots

import (
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Trials is the results of a sweep. A sweep.Table converts to it, and to
// [SweepProgress] and [SweepParameters].
type Trials struct {
	Metric         string
	HigherIsBetter bool
	// Names and Log describe the parameters.
	Names []string
	Log   []bool
	// Values is by trial, then by parameter. An inactive one is empty.
	Values [][]string
	// Scores is by trial, then by seed. It is empty for a trial with no score.
	Scores [][]float64
	// LogScore asks for a logarithmic axis of scores.
	LogScore bool
}

// SweepProgress shows each trial's score in turn, and the best so far.
type SweepProgress Trials

// SweepParameters shows the score against each parameter, with its range over the
// seeds. A panel leaves out the trials in which its parameter is inactive.
type SweepParameters Trials

// scores is the mean, least and most of each trial's seeds, as drawn: NaN
// without a score, and logarithms if the axis is of those.
type scores struct {
	mean, low, high []float64
	log             bool
	best            int
}

func (t Trials) scores() (s scores, err error) {
	if len(t.Names) == 0 || len(t.Log) != len(t.Names) || len(t.Scores) != len(t.Values) ||
		slices.ContainsFunc(t.Values, func(row []string) bool { return len(row) != len(t.Names) }) {
		return s, errors.New("the trials need a value for each parameter, and a list of scores")
	}
	if least, _ := bounds(slices.Concat(t.Scores...)); t.LogScore && least <= 0 {
		return s, fmt.Errorf("a logarithmic axis cannot show the score %v", least)
	}
	s.log, s.best = t.LogScore, -1
	for i, seeds := range t.Scores {
		low, high := bounds(seeds)
		row := []float64{stat.Mean(seeds, nil), low, high}
		if s.log {
			row = []float64{math.Log10(row[0]), math.Log10(low), math.Log10(high)}
		}
		s.mean, s.low, s.high = append(s.mean, row[0]), append(s.low, row[1]), append(s.high, row[2])
		if finite(row[0]) && (s.best < 0 || t.better(row[0], s.mean[s.best])) {
			s.best = i
		}
	}
	if s.best < 0 {
		return s, errors.New("no trial has a score")
	}
	return s, nil
}

// better reports whether a is a score, and b is a worse one or none.
func (t Trials) better(a, b float64) bool {
	return finite(a) && (!finite(b) || a != b && a > b == t.HigherIsBetter)
}

func (s scores) ticks(most int) plot.Ticker {
	if s.log {
		return powerTicks{most + 1}
	}
	return roundTicks{most}
}

// trialName is what a key calls a trial's mark.
func (t Trials) trialName(s scores) string {
	if seeds := len(t.Scores[s.best]); seeds > 1 {
		return fmt.Sprintf("mean and range of %d seeds", seeds)
	}
	return "trial"
}

// addScores draws the scores at some places along x, and returns their key.
func (t Trials) addScores(panel *plot.Plot, s scores, x []float64) ([]keyEntry, error) {
	all, best := trialMarks{x, s.mean, s.low, s.high, blue, 1.8}, s.best
	winner := trialMarks{x[best : best+1], s.mean[best:], s.low[best:], s.high[best:], vermilion, 3}
	key := []keyEntry{{t.trialName(s), all}, {"best", winner}}
	if slices.ContainsFunc(s.mean, math.IsNaN) {
		key = append(key, keyEntry{"failed or pruned", missingMark{}})
	}
	panel.Add(all, winner)
	panel.Y.Tick.Marker = s.ticks(7)
	return key, frame(panel)
}

// frame leaves some room around a panel's data.
func frame(panel *plot.Plot) error {
	err := errors.Join(widen(&panel.X), widen(&panel.Y))
	pad(&panel.X, 0.04)
	pad(&panel.Y, 0.06)
	return err
}

// inRows arranges panels, and fills the last row with blank ones.
func inRows(panels []*plot.Plot, columns int) [][]*plot.Plot {
	for len(panels)%columns != 0 {
		blank := newPanel("", "")
		blank.HideAxes()
		panels = append(panels, blank)
	}
	return slices.Collect(slices.Chunk(panels, columns))
}

func pad(axis *plot.Axis, share float64) {
	room := share * (axis.Max - axis.Min)
	axis.Min, axis.Max = axis.Min-room, axis.Max+room
}

func (f SweepProgress) layout() (page, error) {
	t := Trials(f)
	s, err := t.scores()
	if err != nil {
		return page{}, err
	}
	steps := curve{style: draw.LineStyle{Color: vermilion, Width: 0.8}}
	numbers, best := make([]float64, len(s.mean)), math.NaN()
	for i, score := range s.mean {
		numbers[i] = float64(i + 1)
		if t.better(score, best) {
			steps.x, steps.y = append(steps.x, numbers[i], numbers[i]), append(steps.y, best, score)
			best = score
		}
	}
	steps.x, steps.y = append(steps.x, float64(len(numbers))), append(steps.y, best)
	const height = 220
	panel := newSweepPanel("trial", t.Metric, 1, height)
	key, err := t.addScores(panel, s, numbers)
	panel.X.Tick.Marker = roundTicks{most: min(8, len(numbers))}
	panel.Add(steps)
	return page{key: append(key, keyEntry{"best so far", steps}), panels: [][]*plot.Plot{{panel}}, rowHeight: height}, err
}

func (f SweepParameters) layout() (page, error) {
	t := Trials(f)
	s, err := t.scores()
	if err != nil {
		return page{}, err
	}
	columns := min(len(t.Names), 3)
	if len(t.Names) == 4 {
		columns = 2
	}
	const height, axisRoom = 180, 60
	p := page{rowHeight: height}
	var panels []*plot.Plot
	for k, name := range t.Names {
		axis, panel := t.parameter(k), newSweepPanel(name, t.Metric, columns, height)
		if p.key, err = t.addScores(panel, s, axis.places); err != nil {
			return page{}, err
		}
		panel.X.Tick.Marker = axis.ticks(12 / columns)
		if axis.words != nil {
			panel.X.Min, panel.X.Max = -0.5, float64(len(axis.words))-0.5
		}
		p.rowHeight = max(p.rowHeight, height+standUp(&panel.X, pageWidth/vg.Length(columns)-axisRoom))
		panels = append(panels, panel)
	}
	p.panels = inRows(panels, columns)
	return p, nil
}

// trialMarks is a dot and a whisker for each trial, or a mark on the x axis for
// one with no score.
type trialMarks struct {
	x, mean, low, high []float64
	colour             color.NRGBA
	radius             vg.Length
}

func (m trialMarks) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	whisker := draw.LineStyle{Color: color.NRGBA{R: m.colour.R, G: m.colour.G, B: m.colour.B, A: 0x70}, Width: 0.7}
	for i, place := range m.x {
		if !finite(place) {
			continue
		}
		x := toX(place)
		if !finite(m.mean[i]) {
			c.DrawGlyph(missingGlyph, vg.Point{X: x, Y: c.Min.Y})
			continue
		}
		if m.low[i] < m.high[i] {
			c.StrokeLines(whisker, c.ClipLinesXY([]vg.Point{{X: x, Y: toY(m.low[i])}, {X: x, Y: toY(m.high[i])}})...)
		}
		c.DrawGlyph(m.glyph(), vg.Point{X: x, Y: toY(m.mean[i])})
	}
}

func (m trialMarks) glyph() draw.GlyphStyle {
	return draw.GlyphStyle{Color: m.colour, Radius: m.radius, Shape: draw.CircleGlyph{}}
}

func (m trialMarks) DataRange() (xmin, xmax, ymin, ymax float64) {
	return extent(m.x, slices.Concat(m.low, m.high))
}

func (m trialMarks) Thumbnail(c *draw.Canvas) { c.DrawGlyph(m.glyph(), c.Center()) }

var missingGlyph = draw.GlyphStyle{Color: grey, Radius: 2.2, Shape: draw.CrossGlyph{}}

type missingMark struct{}

func (missingMark) Thumbnail(c *draw.Canvas) { c.DrawGlyph(missingGlyph, c.Center()) }
