package linalg

import "gonum.org/v1/gonum/mat"

// A matrix is sparse if it implements [mat.NonZeroDoer]. These take either kind.

// DoNonZero calls visit for each nonzero entry of m.
func DoNonZero(m mat.Matrix, visit func(i, j int, v float64)) {
	if sparse, ok := m.(mat.NonZeroDoer); ok {
		sparse.DoNonZero(func(i, j int, v float64) {
			if v != 0 {
				visit(i, j, v)
			}
		})
		return
	}
	raw := Raw(m)
	for i := range raw.Rows {
		for j, v := range Row(raw, i) {
			if v != 0 {
				visit(i, j, v)
			}
		}
	}
}

// countEntries returns the number of nonzero entries in each row.
func countEntries(m mat.Matrix) []int {
	counts := make([]int, Rows(m))
	if _, sparse := m.(mat.NonZeroDoer); sparse {
		DoNonZero(m, func(i, _ int, _ float64) { counts[i]++ })
		return counts
	}
	raw := Raw(m)
	for i := range counts {
		count := raw.Cols
		for _, v := range Row(raw, i) {
			if v == 0 {
				count--
			}
		}
		counts[i] = count
	}
	return counts
}

func denseCopy(m mat.Matrix) Matrix {
	if _, sparse := m.(mat.NonZeroDoer); !sparse {
		return Clone(Raw(m))
	}
	dense := New(m.Dims())
	DoNonZero(m, func(i, j int, v float64) { dense.Data[i*dense.Stride+j] = v })
	return dense
}
