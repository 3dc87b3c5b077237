package auto

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/trainers"
)

// dataset is sequences whose first columns are to be estimated, and whose
// others are drivers and then perhaps the calendar's. It shares the caller's memory.
type dataset struct {
	tables         []linalg.Matrix
	width, drivers int
	// regression says that the first columns are never seen outside training.
	regression    bool
	signed        bool // as in [Options]
	rows          int
	columns       []summary    // of the first columns, before any rows were set aside
	driverColumns []summary    // likewise
	pool          *Pool        // of the series among which these are, or nil
	effects       *graph.Model // fitted, for the recipes that have [Effects]
	// deterministic says that each row follows from those before it, with little noise.
	// Only the tuning of a forecaster sets it.
	deterministic bool
}

// summary describes the values of a column.
type summary struct {
	least, most, mean float64
	leastPositive     float64 // or 1, if no value is positive
	zeros             float64 // their share of the values
}

// newDataset checks some tables, and drops their rows before every column has
// had a value, and after the last value to estimate.
func newDataset(tables []mat.Matrix, drivers int, regression bool) (*dataset, error) {
	d := &dataset{drivers: drivers, regression: regression}
	for i, table := range tables {
		rows := linalg.Raw(table)
		if rows.Rows == 0 {
			continue
		}
		if d.width == 0 {
			d.width = rows.Cols - drivers
		}
		if d.width < 1 || rows.Cols != d.width+drivers {
			return nil, fmt.Errorf("auto: table %d has %d columns; want as many as the others, and more than the %d drivers", i, rows.Cols, drivers)
		}
		for r := range rows.Rows {
			if c := slices.IndexFunc(linalg.Row(rows, r), func(v float64) bool { return math.Abs(v) > maxMagnitude }); c >= 0 {
				return nil, fmt.Errorf("auto: table %d, row %d, column %d is %v; want a number within ±%g, or NaN for a gap", i, r, c, linalg.Row(rows, r)[c], maxMagnitude)
			}
		}
		if first, end := d.observed(rows); first < end {
			d.tables, d.rows = append(d.tables, linalg.View(rows, first, 0, end-first, rows.Cols)), d.rows+end-first
		}
	}
	if d.tables == nil {
		return nil, errors.New("auto: there is no table in which every column has a value")
	}
	for c := range d.width {
		d.columns = append(d.columns, d.summarise(c))
	}
	for k := range drivers {
		d.driverColumns = append(d.driverColumns, d.summarise(d.width+k))
	}
	return d, nil
}

// maxMagnitude limits the data, so that sums of squares cannot overflow.
const maxMagnitude = 1e140

// observed returns the rows from the first by which every column has had a
// value, to the last that has a value to estimate.
func (d *dataset) observed(table linalg.Matrix) (first, end int) {
	for c := range table.Cols {
		r := 0
		for r < table.Rows && math.IsNaN(linalg.Row(table, r)[c]) {
			r++
		}
		first = max(first, r)
	}
	for end = table.Rows; end > first && !slices.ContainsFunc(linalg.Row(table, end-1)[:d.width], known); {
		end--
	}
	return first, end
}

func known(v float64) bool { return !math.IsNaN(v) }

func (d *dataset) summarise(column int) summary {
	s, count := summary{least: maxMagnitude, most: -maxMagnitude, leastPositive: math.Inf(1)}, 0.0
	for _, table := range d.tables {
		for r := range table.Rows {
			if v := linalg.Row(table, r)[column]; known(v) {
				count++
				s.least, s.most = min(s.least, v), max(s.most, v)
				s.mean += (v - s.mean) / count
				if v == 0 {
					s.zeros++
				}
				if v > 0 {
					s.leastPositive = min(s.leastPositive, v)
				}
			}
		}
	}
	s.zeros /= max(count, 1)
	if s.most <= 0 {
		s.leastPositive = 1
	}
	return s
}

// isSigned reports whether some column to estimate has been negative, or may be.
func (d *dataset) isSigned() bool {
	return d.signed || slices.ContainsFunc(d.columns, func(s summary) bool { return s.least < 0 })
}

// isPositive reports whether every value to estimate is above zero.
func (d *dataset) isPositive() bool {
	return !d.signed && !slices.ContainsFunc(d.columns, func(s summary) bool { return s.least <= 0 })
}

// isIntermittent reports whether the column is often zero, as the demand for a spare part is.
func (s summary) isIntermittent() bool { return s.zeros > 0.25 }

// isIntermittent reports whether every column is.
func (d *dataset) isIntermittent() bool {
	return !slices.ContainsFunc(d.columns, func(s summary) bool { return !s.isIntermittent() })
}

// seeksMean reports whether forecasts are judged by squared errors. Absolute errors
// favour the median, which for intermittent counts is zero. On a short series, though,
// a few spikes would decide the squares.
func (d *dataset) seeksMean() bool { return d.rows >= 100 && d.isIntermittent() }

// perColumn returns a number for each column to estimate.
func (d *dataset) perColumn(number func(summary) float64) []float64 {
	list := make([]float64, d.width)
	for c, s := range d.columns {
		list[c] = number(s)
	}
	return list
}

func (d *dataset) means() []float64 { return d.perColumn(func(s summary) float64 { return s.mean }) }

// recent returns about that many rows: the ends of evenly spread sequences.
func (d dataset) recent(rows int) *dataset {
	if d.rows <= rows {
		return &d
	}
	const minSequences = 4
	all := d.tables
	count := min(max(rows*len(all)/d.rows, minSequences), len(all))
	d.tables, d.rows = nil, 0
	for k := range count {
		table := all[k*len(all)/count]
		kept := min(table.Rows, (rows-d.rows)/(count-k))
		if count > minSequences { // they fit on average, so only one that is far longer is cut
			kept = min(table.Rows, rows/minSequences)
		}
		d.tables, d.rows = append(d.tables, linalg.View(table, table.Rows-kept, 0, kept, table.Cols)), d.rows+kept
	}
	return &d
}

// column returns the data of one column to estimate, with the drivers.
func (d dataset) column(c int) *dataset {
	all, width := d.tables, d.width
	d.tables, d.width, d.columns, d.deterministic = nil, 1, d.columns[c:c+1], false
	for _, table := range all {
		one := mat.NewDense(table.Rows, 1+table.Cols-width, nil)
		for r := range table.Rows {
			row := linalg.Row(table, r)
			one.Set(r, 0, row[c])
			copy(one.RawRowView(r)[1:], row[width:])
		}
		d.tables = append(d.tables, one.RawMatrix())
	}
	return &d
}

func (d *dataset) longest() int {
	return slices.MaxFunc(d.tables, func(a, b linalg.Matrix) int { return a.Rows - b.Rows }).Rows
}

// isRandomWalk reports whether, in every column, successive changes have no
// significant correlation.
func (d *dataset) isRandomWalk() bool {
	for c := range d.width {
		var before, after []float64
		for _, table := range d.tables {
			for r := 2; r < table.Rows; r++ {
				x, y, z := linalg.Row(table, r-2)[c], linalg.Row(table, r-1)[c], linalg.Row(table, r)[c]
				if known(x + y + z) {
					before, after = append(before, y-x), append(after, z-y)
				}
			}
		}
		if !(math.Abs(stat.Correlation(before, after, nil)) < min(2/math.Sqrt(float64(len(after))), 0.3)) {
			return false
		}
	}
	return true
}

// alpha converts a penalty for each row into ridge's alpha.
func (d *dataset) alpha(penalty float64) float64 { return rounded(penalty * float64(d.rows)) }

// rounded keeps three digits, which is all that a backtest can tell.
func rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return x
}

// sequence returns rows as a trainer takes them. A model in open loop has
// explicit targets.
func (d *dataset) sequence(table linalg.Matrix, open bool) trainers.Sequence {
	if !open {
		return trainers.Sequence{Inputs: linalg.Dense(table)}
	}
	return trainers.Sequence{
		Inputs:  linalg.Dense(linalg.View(table, 0, d.width, table.Rows, d.drivers)),
		Targets: map[string]mat.Matrix{outputNode: linalg.Dense(linalg.View(table, 0, 0, table.Rows, d.width))},
	}
}

// withoutDrivers returns the columns to estimate, of each table.
func (d *dataset) withoutDrivers() (tables []mat.Matrix) {
	for _, table := range d.tables {
		tables = append(tables, linalg.Dense(linalg.View(table, 0, 0, table.Rows, d.width)))
	}
	return tables
}

// whole returns every row for training.
func (d *dataset) whole(open bool) (list trainers.Sequences) {
	for _, table := range d.tables {
		list = append(list, d.sequence(table, open))
	}
	return list
}
