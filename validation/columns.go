package validation

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// Known returns the values of a column in some tables, without its gaps.
func Known(column int, tables ...mat.Matrix) (values []float64) {
	for _, table := range tables {
		rows := linalg.Raw(table)
		values = slices.Grow(values, rows.Rows)
		for r := 0; r < rows.Rows && column >= 0 && column < rows.Cols; r++ {
			if v := rows.Data[r*rows.Stride+column]; !math.IsNaN(v) {
				values = append(values, v)
			}
		}
	}
	return values
}

// Scales returns the mean and the standard deviation of each column of some
// tables, by which errors in different columns can be compared. Gaps are left
// out, and a column without values gives NaN. One that is constant but for
// rounding has a deviation of 0.
func Scales(first mat.Matrix, more ...mat.Matrix) (means, deviations []float64) {
	tables := append([]mat.Matrix{first}, more...)
	for column := range linalg.Raw(first).Cols {
		mean, deviation := stat.PopMeanStdDev(Known(column, tables...), nil)
		if deviation <= 4e-15*math.Abs(mean) {
			deviation = 0
		}
		means, deviations = append(means, mean), append(deviations, deviation)
	}
	return means, deviations
}
