package plots

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/tarn-rc/tarn/internal/label"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Styled is a figure with another size, other axis limits or other names in its
// legend. Whatever is unset stays as the figure has it.
type Styled struct {
	Figure Figure
	// Width and Height are in points, 72 to the inch. A figure is 504 wide, and as
	// high as its panels need. The text keeps its size.
	Width, Height float64
	// The limits are in the data's units, and hold for every panel. An axis of dates
	// or of words takes none.
	XMin, XMax, YMin, YMax *float64
	// Legend replaces the names in the legend, in order; an empty one drops its
	// entry. In a figure without a legend, it replaces the panels' titles.
	Legend []string
}

func (s Styled) layout() (page, error) {
	if settings.IsNil(s.Figure) {
		return page{}, errors.New("the figure is nil")
	}
	p, err := s.Figure.layout()
	if err != nil {
		return page{}, err
	}
	panels := slices.Concat(p.panels...)
	for _, panel := range panels {
		if err := cmp.Or(limit(&panel.X, "x", s.XMin, s.XMax), limit(&panel.Y, "y", s.YMin, s.YMax)); err != nil {
			return page{}, err
		}
	}
	if p.aspect > 0 && cmp.Or(s.XMin, s.XMax, s.YMin, s.YMax) != nil && p.toScale {
		x, y := panels[0].X, panels[0].Y
		p.aspect = min(max((y.Max-y.Min)/(x.Max-x.Min), 0.2), 2)
	}
	if err := s.rename(&p, panels); err != nil {
		return page{}, err
	}
	return p, s.resize(&p, panels)
}

// limit sets whichever ends of an axis are given.
func limit(axis *plot.Axis, name string, low, high *float64) error {
	if low == nil && high == nil {
		return nil
	}
	_, linear := axis.Tick.Marker.(roundTicks)
	_, logarithmic := axis.Tick.Marker.(powerTicks)
	if !linear && !logarithmic {
		return fmt.Errorf("the %s axis is not one of plain numbers, and takes no limits", name)
	}
	ends := []*float64{&axis.Min, &axis.Max}
	for k, given := range []*float64{low, high} {
		if given == nil {
			continue
		}
		place, err := places([]float64{*given}, logarithmic)
		if err != nil {
			return fmt.Errorf("the %s limit %w", name, err)
		}
		*ends[k] = place[0]
	}
	if !(axis.Min < axis.Max) {
		return fmt.Errorf("the %s limits leave nothing to draw; want finite ones, and the lower below the upper and below some data", name)
	}
	return widen(axis)
}

func (s Styled) rename(p *page, panels []*plot.Plot) error {
	if s.Legend == nil {
		return nil
	}
	var names []*string
	for k := range p.key {
		names = append(names, &p.key[k].name)
	}
	for _, panel := range panels {
		if p.key == nil && panel.Title.Text != "" {
			names = append(names, &panel.Title.Text)
		}
	}
	old := make([]string, len(names))
	for k, name := range names {
		old[k] = *name
	}
	if len(s.Legend) != len(names) {
		return fmt.Errorf("the legend has the names %q, and got %d in their place", old, len(s.Legend))
	}
	for k, name := range names {
		*name = label.Line(s.Legend[k], 40)
	}
	p.key = slices.DeleteFunc(p.key, func(entry keyEntry) bool { return entry.name == "" })
	return nil
}

func (s Styled) resize(p *page, panels []*plot.Plot) error {
	const leastColumn, leastRow, most = 110, 60, 3000
	rows, columns := float64(len(p.panels)), float64(len(p.panels[0]))
	if s.Width != 0 {
		if least := leastColumn*columns + p.barRoom().Points(); !(s.Width >= least && s.Width <= most) {
			return fmt.Errorf("the width is %v; want %v to %v points", s.Width, least, most)
		}
		if p.aspect > 0 { // such panels keep their shape
			p.rowHeight = 45 + (p.rowHeight-45)*vg.Length(s.Width)/p.width()
		}
		p.givenWidth = vg.Length(s.Width)
	}
	if s.Height != 0 {
		_, height := p.size()
		rest := height.Points() - rows*p.rowHeight.Points()
		if least := rest + leastRow*rows; !(s.Height >= least && s.Height <= max(most, least)) {
			return fmt.Errorf("the height is %v; want %v to %v points", s.Height, least, max(most, least))
		}
		p.rowHeight = vg.Length((s.Height - rest) / rows)
	}
	if s.Width != 0 || s.Height != 0 {
		for _, panel := range panels {
			thinTicks(&panel.X, (p.width()-p.barRoom())/vg.Length(columns)-50, panel.X.Tick.Label.Width)
			thinTicks(&panel.Y, p.rowHeight-35, panel.Y.Tick.Label.Height)
		}
	}
	return nil
}

// thinTicks keeps as many of an axis's labels as fit in some room.
func thinTicks(axis *plot.Axis, room vg.Length, size func(text string) vg.Length) {
	const gap = 4
	ticks := slices.Clone(axis.Tick.Marker.Ticks(axis.Min, axis.Max))
	var labels []*string
	var largest vg.Length
	for k, tick := range ticks {
		if tick.Label != "" {
			labels, largest = append(labels, &ticks[k].Label), max(largest, size(tick.Label))
		}
	}
	every := int(math.Ceil(float64(len(labels)-1) * float64((largest+gap)/room)))
	if every < 2 {
		return
	}
	for k, text := range labels {
		if k%every != 0 {
			*text = ""
		}
	}
	axis.Tick.Marker = plot.ConstantTicks(ticks)
}
