package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/viz/plots"
)

const plotHelp = "draw the result for the first series in this .svg, .png or .pdf `file`"

func checkPlot(path string) error {
	if path == "" {
		return nil
	}
	_, err := plots.FormatOf(path)
	return misuse(err)
}

func (c *console) savePlot(ctx context.Context, path string, figure plots.Figure) error {
	format, err := plots.FormatOf(path)
	if err != nil {
		return err
	}
	return c.write(ctx, path, func(w io.Writer) error { return plots.Write(w, format, figure) })
}

func plotTitle(data, id string) string {
	if id != "" {
		id = ": " + id
	}
	return filepath.Base(inputName(data)) + id
}

// plotForecast draws a forecast of one of a table's series after its history, and
// against whatever truth the table has. An empty path draws nothing.
func (c *console) plotForecast(ctx context.Context, path, data string, table *series.Table, i int, forecast pipeline.SeriesForecast) error {
	if path == "" {
		return nil
	}
	s, origin := table.Series[i], forecast.Origin
	horizon, width := forecast.Values.Dims()
	first, last := max(origin-max(3*horizon, 100), 0), min(origin+horizon, s.Observed)
	rows, err := s.Values(first, last)
	if err != nil {
		return err
	}
	figure := plots.Forecast{Title: plotTitle(data, s.ID), Names: table.Schema.Columns, Forecast: forecast.Values, History: rows.Slice(0, origin-first, 0, width)}
	for _, b := range forecast.Bands {
		figure.Bands = append(figure.Bands, plots.Band{Name: fmt.Sprint(b.Level, "%"), Low: b.Low, High: b.High})
	}
	if last > origin {
		figure.Truth = rows.Slice(origin-first, last-first, 0, width)
	}
	for r := first; table.Schema.Step != nil && r < origin+horizon; r++ {
		figure.XLabel = table.TimeName()
		if x, date := s.Position(r); date {
			figure.Times = append(figure.Times, time.UnixMicro(int64(1e6*x)).UTC())
		} else {
			figure.X = append(figure.X, x)
		}
	}
	return c.savePlot(ctx, path, figure)
}

// recent keeps the last rows of a series, for a plot.
type recent struct {
	truth, estimates [][]float64
	rows             int
}

func (r *recent) add(truth, estimate []float64) {
	const most = 500
	r.truth, r.estimates = append(r.truth, slices.Clone(truth)), append(r.estimates, slices.Clone(estimate))
	if r.rows++; r.rows > most {
		r.truth, r.estimates = r.truth[1:], r.estimates[1:]
	}
}

func (r *recent) figure(title string, names []string) plots.Forecast {
	rows := len(r.estimates)
	figure := plots.Forecast{Title: title, Names: names, XLabel: "row", Forecast: mat.NewDense(rows, len(names), slices.Concat(r.estimates...))}
	if len(r.truth[0]) > 0 {
		figure.Truth = mat.NewDense(rows, len(names), slices.Concat(r.truth...))
	}
	for i := range rows {
		figure.X = append(figure.X, float64(r.rows-rows+i+1))
	}
	return figure
}
