package plots

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"github.com/tarn-rc/tarn/internal/label"
)

// parameter is where each trial lies along a parameter's axis: at its value, the
// logarithm of that, or the number of its word. It is NaN where the parameter is inactive.
type parameter struct {
	places []float64
	log    bool
	words  []string
}

func (t Trials) parameter(k int) parameter {
	p := parameter{log: t.Log[k]}
	for _, row := range t.Values {
		x, err := strconv.ParseFloat(row[k], 64)
		if p.log {
			x = math.Log10(x)
		}
		switch {
		case row[k] == "":
			x = math.NaN()
		case err != nil || !finite(x):
			return t.words(k)
		}
		p.places = append(p.places, x)
	}
	return p
}

func (t Trials) words(k int) (p parameter) {
	for _, row := range t.Values {
		place := math.NaN()
		if row[k] != "" {
			if !slices.Contains(p.words, row[k]) {
				p.words = append(p.words, row[k])
			}
			place = float64(slices.Index(p.words, row[k]))
		}
		p.places = append(p.places, place)
	}
	return p
}

// levels returns the places that some trial has, in order.
func (p parameter) levels() []float64 {
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(p.places), math.IsNaN))))
}

func (p parameter) ticks(most int) plot.Ticker {
	levels := p.levels()
	if p.words != nil || len(levels) <= min(most, 4) && evenEnough(levels) {
		var ticks plot.ConstantTicks
		for _, place := range levels {
			ticks = append(ticks, plot.Tick{Value: place, Label: p.name(place)})
		}
		return ticks
	}
	if p.log {
		return powerTicks{most + 1}
	}
	return roundTicks{most + 1}
}

// evenEnough reports whether some places, in order, leave room for a label at each.
func evenEnough(places []float64) bool {
	for k := 1; k < len(places); k++ {
		if places[k]-places[k-1] < (places[len(places)-1]-places[0])/5 {
			return false
		}
	}
	return true
}

// name spells the value at a place.
func (p parameter) name(place float64) string {
	switch {
	case p.words != nil:
		return label.Line(p.words[int(place)], longestLabel)
	case p.log:
		place = math.Pow(10, place)
	}
	if math.Abs(place) >= 1e4 && math.Abs(place) < 1e7 {
		return strconv.FormatFloat(place, 'f', 0, 64)
	}
	return strconv.FormatFloat(place, 'g', 4, 64)
}

// longestLabel is where even a sweep's labels are cut, in characters.
const longestLabel = 120

// newSweepPanel returns axes whose labels are whole, on as many lines as they need.
func newSweepPanel(xLabel, yLabel string, columns int, height vg.Length) *plot.Plot {
	const axisRoom = 50
	p := newPanel("", "")
	p.X.Label.Text = wrap(xLabel, lettering(9), pageWidth/vg.Length(columns)-axisRoom)
	p.Y.Label.Text = wrap(yLabel, lettering(9), height-axisRoom)
	return p
}

// wrap breaks a name into lines of at most that width, after a dot, an underscore
// or a space where it can.
func wrap(name string, style text.Style, width vg.Length) string {
	var lines []string
	line := ""
	for _, r := range label.Line(name, longestLabel) {
		if line != "" && style.Width(line+string(r)) > width {
			end := strings.LastIndexAny(line, "._ /") + 1
			if end == 0 {
				end = len(line)
			}
			lines, line = append(lines, line[:end]), line[end:]
		}
		line += string(r)
	}
	return strings.Join(append(lines, line), "\n")
}

// standUp turns an x axis's fixed labels upright if they would collide in that
// width, and returns the height that this adds.
func standUp(axis *plot.Axis, width vg.Length) (height vg.Length) {
	ticks, _ := axis.Tick.Marker.(plot.ConstantTicks)
	labelled := 0
	for _, tick := range ticks {
		if !tick.IsMinor() {
			height, labelled = max(height, axis.Tick.Label.Width(tick.Label)), labelled+1
		}
	}
	if (height+4)*vg.Length(labelled) <= width {
		return 0
	}
	axis.Tick.Label.Rotation, axis.Tick.Label.XAlign, axis.Tick.Label.YAlign = math.Pi/2, text.XRight, text.YCenter
	return height
}

// powerTicks marks an axis of logarithms to base 10. It labels the powers of ten
// and, if there is room, the twos and fives between them.
type powerTicks struct{ most int }

func (t powerTicks) Ticks(low, high float64) (ticks []plot.Tick) {
	decades := high - low
	if decades < 0.9 { // there may be only two of those in it
		for _, tick := range roundTicks(t).Ticks(math.Pow(10, low), math.Pow(10, high)) {
			ticks = append(ticks, plot.Tick{Value: math.Log10(tick.Value), Label: tick.Label})
		}
		return ticks
	}
	labelled, step := []int{1}, int(math.Ceil(decades/float64(t.most)))
	switch {
	case decades < 2 || 3*decades <= float64(t.most):
		labelled = []int{1, 2, 5}
	case 2*decades <= float64(t.most):
		labelled = []int{1, 3}
	}
	for power := int(math.Floor(low)); float64(power) <= high; power++ {
		for digit := 1; digit < 10 && (digit == 1 || step == 1); digit++ {
			tick := plot.Tick{Value: float64(power) + math.Log10(float64(digit))}
			if power%step == 0 && slices.Contains(labelled, digit) {
				tick.Label = fmt.Sprintf("%de%d", digit, power)
				if -4 < low && high < 6 { // one axis spells all of its numbers alike
					tick.Label = parameter{log: true}.name(tick.Value)
				}
			}
			if low-1e-9 <= tick.Value && tick.Value <= high+1e-9 {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}
