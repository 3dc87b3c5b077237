package pipeline

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/tarn-rc/tarn/series"
)

// WriteCSV is [Forecast.Write] as CSV.
func (f *Forecast) WriteCSV(w io.Writer) error { return writeCSV(w, f.Write) }

// WriteCSV is [BacktestReport.Write] as CSV.
func (r *BacktestReport) WriteCSV(w io.Writer) error { return writeCSV(w, r.Write) }

func writeCSV(w io.Writer, write func(series.RowWriter) error) error {
	out := series.NewWriter(w)
	return cmp.Or(write(out), out.Close())
}

// timePlace returns where the time stands in a result: after the id, if there is one.
func timePlace(withID bool) int {
	if withID {
		return 1
	}
	return 0
}

// Write writes the id column if the table has one, the time, the values, and
// then each column's intervals as NAME_lo80, NAME_hi80 and so on.
func (f *Forecast) Write(out series.RowWriter) error {
	err := out.Header(f.header, timePlace(f.withID))
	var values []float64
	for _, s := range f.Series {
		for r := 0; err == nil && r < s.Values.RawMatrix().Rows; r++ {
			values = append(values[:0], s.Values.RawRowView(r)...)
			for c := range f.Columns {
				for _, band := range s.Bands {
					values = append(values, band.Low.At(r, c), band.High.At(r, c))
				}
			}
			texts := []string{s.ID, s.Time(r)}
			if !f.withID {
				texts = texts[1:]
			}
			err = out.Write(texts, values)
		}
	}
	return err
}

func bandNames(columns []string, levels []float64) (names []string) {
	for _, column := range columns {
		for _, level := range levels {
			names = append(names, fmt.Sprint(column, "_lo", level), fmt.Sprint(column, "_hi", level))
		}
	}
	return names
}

// Write writes a row for each of the mean scores.
func (r *BacktestReport) Write(out series.RowWriter) error {
	names := []string{"column", "method", "mae", "rmse", "mase"}
	for _, level := range r.Levels {
		names = append(names, fmt.Sprint("coverage", level))
	}
	err := out.Header(names, -1)
	for _, s := range r.Scores {
		values := append([]float64{s.MAE, s.RMSE}, gaps(1+len(r.Levels))...)
		copy(values[3:], s.Coverage)
		if s.MASE != nil {
			values[2] = *s.MASE
		}
		err = cmp.Or(err, out.Write([]string{s.Column, s.Method}, values))
	}
	return err
}

// WriteRows writes each forecast value beside its truth; see [BacktestOptions.Rows].
func (r *BacktestReport) WriteRows(out series.RowWriter) error {
	others := []string{"origin", "column", "lead", "truth", "forecast"}
	for _, level := range r.Levels {
		others = append(others, fmt.Sprint("lo", level), fmt.Sprint("hi", level))
	}
	names, _ := header(r.schema, r.timeName, nil, others)
	err := out.Header(names, timePlace(r.schema.ID != ""))
	for _, s := range r.Series {
		for _, row := range s.Rows {
			texts := []string{s.ID, row.Time, row.Origin, row.Column}
			if r.schema.ID == "" {
				texts = texts[1:]
			}
			values := append([]float64{float64(row.Lead), row.Truth, row.Forecast}, gaps(2*len(r.Levels))...)
			copy(values[3:], row.Limits)
			err = cmp.Or(err, out.Write(texts, values))
		}
	}
	return err
}

// header returns the names of a result's columns, all different: the id if there is
// one, first, own and others. The id and the table's own columns keep their names,
// and any other that is taken gains underscores.
func header(schema *series.Schema, first string, own, others []string) (names, notices []string) {
	if schema.ID != "" {
		names = []string{schema.ID}
	}
	taken := map[string]bool{}
	for _, name := range slices.Concat(names, own) {
		taken[name] = true
	}
	made := append([]string{first}, others...)
	for i, name := range made {
		for taken[made[i]] {
			made[i] += "_"
		}
		taken[made[i]] = true
		if made[i] != name {
			notices = append(notices, fmt.Sprintf("the result has two columns for the name %q, so the one that Tarn adds is %q", name, made[i]))
		}
	}
	return slices.Concat(names, made[:1], own, made[1:]), notices
}
