package solvers

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
)

// sketch preconditions the Hessian of a [logLoss] by each class's own block,
// Σ weight·P·(1 - P)·[x 1]ᵀ[x 1] + alpha·I, which undoes the collinearity of the
// features. The sums take only some of the rows, drawn in proportion to their
// curvature. That changes the speed of the fit, and not its result.
type sketch struct {
	loss *logLoss
	// factors has a Cholesky factor for each class or, if those would take far
	// more memory than the rows, for each run of classes.
	factors []linalg.Matrix
	draws   float64 // for each factor
	cost    float64 // of the last drawing, in products with the Hessian

	curvatures []float64
	staged     linalg.Matrix
	tile       linalg.Panels
}

func newSketch(l *logLoss) (*sketch, error) {
	size := l.x.Cols + 1
	count := min(l.free, max(4*l.x.Rows/size, 1<<24/(size*size), 1))
	what := fmt.Sprintf("solvers: logistic regression on %d features", l.x.Cols)
	if err := memory.Check(what, float64(count)*float64(size)*float64(size)); err != nil {
		return nil, err
	}
	// The first draws cost a few products, unless fewer rows will surely do.
	draws := max(256, size/2, min(100*l.x.Rows/size, 16*size))
	s := &sketch{loss: l, draws: float64(draws), curvatures: make([]float64, l.x.Rows), staged: linalg.New(min(l.x.Rows, linalg.Depth), size)}
	for range count {
		s.factors = append(s.factors, linalg.New(size, size))
	}
	return s, nil
}

// classes returns the rows of W that share a factor.
func (s *sketch) classes(factor int) (from, to int) {
	return factor * s.loss.free / len(s.factors), (factor + 1) * s.loss.free / len(s.factors)
}

// draw makes the factors, at the latest evaluation.
func (s *sketch) draw(ctx context.Context) error {
	l, size, flops := s.loss, float64(s.staged.Cols), 0.0
	for f, u := range s.factors {
		from, to := s.classes(f)
		clear(s.curvatures)
		for k := from; k < to; k++ {
			for r, p := range linalg.Row(l.p, l.p.Rows-l.free+k) {
				s.curvatures[r] += p * (1 + eps - p)
			}
		}
		simd.Mul(s.curvatures, s.curvatures, l.weights)
		flops += size * size * (float64(s.sum(u, 1/float64(to-from))) + size/3)
		for j := range u.Rows {
			diagonal := &linalg.Row(u, j)[j]
			*diagonal *= 1 + roundingMargin(u.Rows)
			if j < l.x.Cols {
				*diagonal += l.alpha
			} else if *diagonal == 0 {
				*diagonal = 1
			}
		}
		if err := linalg.Cholesky(ctx, u); err != nil {
			return err
		}
	}
	// A product is bound by memory, at about this many operations for each value.
	s.cost = 1 + flops/(float64(l.x.Rows)*size*float64(16+16*l.free))
	return nil
}

// sum estimates scale·Σ curvature·[x 1]ᵀ[x 1], and returns how many rows it drew.
func (s *sketch) sum(gram linalg.Matrix, scale float64) (drawn int) {
	x, staged := s.loss.x, 0
	certain := floats.Sum(s.curvatures) / s.draws // a row of this curvature is always drawn
	product := linalg.Product{C: gram, Alpha: scale, A: &s.tile, B: &s.tile, Upper: true}
	clear(gram.Data)
	for r, curvature := range s.curvatures {
		// Multiples of the golden ratio are spread evenly, and share no period with the rows.
		if chance := float64(uint32(r)*2654435769) / (1 << 32); chance*certain < curvature {
			row, root := linalg.Row(s.staged, staged), math.Sqrt(max(curvature, certain))
			floats.ScaleTo(row[:x.Cols], root, linalg.Row(x, r))
			row[x.Cols], staged = root*s.loss.constant, staged+1
		}
		if staged == s.staged.Rows || staged > 0 && r == x.Rows-1 {
			s.tile.Pack(linalg.View(s.staged, 0, 0, staged, s.staged.Cols))
			product.Run()
			drawn, staged = drawn+staged, 0
		}
	}
	return drawn
}

// solve applies the inverse.
func (s *sketch) solve(dst, v []float64) {
	copy(dst, v)
	_, w := s.loss.split(dst)
	parallel.For(len(s.factors), func(f int) {
		from, to := s.classes(f)
		for k := from; k < to; k++ {
			linalg.SolveUpperTransposed(s.factors[f], linalg.Row(w, k))
		}
		linalg.SolveUpper(s.factors[f], linalg.View(w, from, 0, to-from, w.Cols))
	})
	if w.Rows == 1 {
		return
	}
	// What all the classes share changes no probability, so nothing but a weak
	// penalty would keep rounding from growing there.
	common := make([]float64, w.Cols)
	simd.Combine(common, common, w.Data, w.Stride, s.loss.ones[:w.Rows])
	for k := range w.Rows {
		simd.Axpy(linalg.Row(w, k), -1/float64(w.Rows), common)
	}
}
