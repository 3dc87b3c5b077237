package solvers

import (
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// normalEquations is the normal equations G = XᵀX and XᵀY, for iterative solvers. It is
// safe to share.
type normalEquations struct {
	diagonal []float64
	cross    linalg.Matrix // YᵀX
	// One of these is set: G whole, or Xᵀ when that is far smaller.
	gram, columns linalg.Matrix
	targets       linalg.Matrix // Yᵀ, beside Xᵀ
}

// normalEquations reads a Gram layout whose moments are up to date. It is valid until
// more rows are added.
func (s *scatter) normalEquations() *normalEquations {
	p, targets := s.layout.Features, s.layout.Targets
	n := &normalEquations{diagonal: make([]float64, p)}
	if s.keepsRows() {
		all := linalg.Transpose(s.keptMatrix())
		n.columns, n.cross = linalg.View(all, 0, 0, p, all.Cols), linalg.New(targets, p)
		n.targets = linalg.View(all, p, 0, targets, all.Cols)
		for t := range targets {
			simd.AddDots(linalg.Row(n.cross, t), all.Data, all.Stride, linalg.Row(n.targets, t))
		}
		for j := range p {
			n.diagonal[j] = simd.Dot(linalg.Row(all, j), linalg.Row(all, j))
		}
		return n
	}
	// The sums have no use for their lower triangle, so it takes the mirror image.
	n.gram, n.cross = linalg.View(s.sums, 0, 0, p, p), linalg.Transpose(linalg.View(s.sums, 0, p, p, targets))
	for i := range p {
		row := linalg.Row(n.gram, i)
		n.diagonal[i] = row[i]
		for j := range i {
			row[j] = s.sums.Data[j*s.sums.Stride+i]
		}
	}
	return n
}

// multiply sets dst = G·w, at a cost that follows the nonzero entries of w.
func (n *normalEquations) multiply(dst, w []float64) {
	clear(dst)
	if n.gram.Data != nil {
		addCombination(dst, n.gram, w)
		return
	}
	fitted := make([]float64, n.columns.Cols)
	addCombination(fitted, n.columns, w)
	simd.AddDots(dst, n.columns.Data, n.columns.Stride, fitted)
}

// addCombination adds Σ w[j]·(row j of m) to dst, a run of nonzeros at a time.
func addCombination(dst []float64, m linalg.Matrix, w []float64) {
	const longest = 8 // more rows at once than this defeat the prefetcher
	for j := 0; j < len(w); j++ {
		first := j
		for j < len(w) && w[j] != 0 && j-first < longest {
			j++
		}
		if j > first {
			simd.Combine(dst, dst, m.Data[first*m.Stride:], m.Stride, w[first:j])
			j--
		}
	}
}

// block returns the rows and columns of G that the set lists.
func (n *normalEquations) block(set []int) linalg.Matrix {
	if n.gram.Data != nil {
		return principal(n.gram, set, len(set))
	}
	var columns linalg.Panels
	columns.PackTransposed(gather(n.columns, set), n.columns.Cols)
	block := linalg.New(len(set), len(set))
	(&linalg.Product{C: block, Alpha: 1, A: &columns, B: &columns}).Run()
	return block
}

// principal copies the rows and columns of m that the set lists, into the left
// of a matrix of that many columns.
func principal(m linalg.Matrix, set []int, cols int) linalg.Matrix {
	block := linalg.New(len(set), cols)
	for a, i := range set {
		to, from := linalg.Row(block, a), linalg.Row(m, i)
		for b, j := range set {
			to[b] = from[j]
		}
	}
	return block
}

// gather copies the rows of m that the set lists.
func gather(m linalg.Matrix, set []int) linalg.Matrix {
	rows := linalg.New(len(set), m.Cols)
	for a, i := range set {
		copy(linalg.Row(rows, a), linalg.Row(m, i))
	}
	return rows
}
