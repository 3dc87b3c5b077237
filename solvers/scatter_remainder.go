package solvers

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/simd"
)

// remainder lets a QR factorisation stop early. A reservoir's features are nearly
// dependent, so the reflections of the first columns leave very little, E, of the later
// ones. Summing EᵀE takes under half the time of reflecting E, and its Cholesky factor
// joins R when the sums are next read.
//
// The rounding of QR changes the solution by about eps·|X|/σ, and that of EᵀE by about
// eps·|E|²/σ², where σ = max(√penalty, eps·|X|) is the least singular value that counts.
// So E may be summed while |E|² ≤ σ·|X|, in Frobenius norms. That must hold for X as it is,
// whose rank the SVD judges, and for its columns scaled to length 1, so that a short column
// keeps its accuracy.
type remainder struct {
	// penalty is the least that will be solved for.
	penalty float64
	// expected is about how many rows will come, or 0 if that is unknown.
	expected int

	rows    int       // that have been observed
	columns []float64 // their squared length in each column
	squares []float64 // scratch, for each column
	fits    bool      // there is memory for the sums and their factor
	stop    int       // the column at which the last tile stopped

	first   int           // the column at which the sums begin
	sums    linalg.Matrix // the upper triangle of Eᵀ[E Y]; it has no rows while it is empty
	targets []float64     // the squared length of what was left of each target
}

// minRemainder is the fewest features in E that earn back its factorisation.
const minRemainder = 4 * simd.PanelWidth

// reflectOrDefer adds a whole tile to an orthogonal layout's sums, or its later columns to
// the remainder. It looks for a place to stop from just before the last tile's.
func (s *scatter) reflectOrDefer(tile *linalg.Panels) {
	r, p, done, last := &s.remainder, s.layout.Features, 0, 0
	if p > minRemainder && s.nearlyDependent(p-minRemainder-1) {
		last = r.observe(tile, p)
	}
	for stop := max(r.first, r.stop-simd.PanelWidth, simd.PanelWidth); stop <= last; stop += simd.PanelWidth {
		s.reflect(tile.From(done), stop)
		done, r.stop = stop, stop
		if s.nearlyDependent(stop-1) && r.admits(tile.From(stop), p) {
			s.deferTail(tile.From(stop))
			return
		}
	}
	s.reflect(tile.From(done), p)
}

// nearlyDependent reports whether, by R, the columns before j leave no more of it than
// each later column may have left. That costs far less to check than a tile does.
func (s *scatter) nearlyDependent(j int) bool {
	var squares, left float64
	for i := range j + 1 {
		entry := linalg.Row(s.sums, i)[j]
		left = entry * entry
		squares += left
	}
	p := s.layout.Features
	return left <= squares*s.remainder.scaledBound(p, squares)/float64(p)
}

// bound returns σ·|X|, given the penalty and |X|².
func bound(penalty, squares float64) float64 {
	return max(math.Sqrt(penalty)*math.Sqrt(squares), eps*squares)
}

// scaledBound is bound for columns of length 1, given the longest one's squared length
// before that.
func (r *remainder) scaledBound(features int, longest float64) float64 {
	return bound(r.penalty/(r.penalty+longest+math.SmallestNonzeroFloat64), float64(features))
}

// observe counts a tile's rows. It returns the last column at which it would pay to stop.
func (r *remainder) observe(tile *linalg.Panels, features int) (last int) {
	if r.columns == nil {
		r.columns, r.squares = make([]float64, tile.Cols), make([]float64, tile.Cols)
		r.fits = memory.Check("solvers: the remainder", 4*float64(features)*float64(tile.Cols)) == nil
	}
	r.rows += tile.Rows
	floats.Add(r.columns, tile.SquaredLengths(r.squares))
	// The factorisation costs about what as many rows as features save.
	if !r.fits || tile.Rows < linalg.Depth/2 || max(r.rows, r.expected) < 3*features {
		return 0
	}
	// As many reflections as rows leave nothing of any features, dependent or not.
	return min(features-minRemainder, r.rows/2)
}

// admits reports whether what is left of a tile's last columns is within its share of
// the bound on E.
func (r *remainder) admits(tail linalg.Panels, features int) bool {
	first, columns := len(r.columns)-tail.Cols, r.columns[:features]
	var sum, scaled float64
	for j, left := range tail.SquaredLengths(r.squares)[:features-first] {
		if left > 0 {
			sum, scaled = sum+left, scaled+left/columns[first+j]
		}
	}
	share := float64(tail.Rows) / float64(r.rows)
	return sum <= share*bound(r.penalty, floats.Sum(columns)) && scaled <= share*r.scaledBound(features, floats.Max(columns))
}

// deferTail adds a tile's last columns, which admits has just measured, to the remainder.
func (s *scatter) deferTail(tail linalg.Panels) {
	r, p, first := &s.remainder, s.layout.Features, s.width()-tail.Cols
	if r.sums.Rows == 0 {
		r.first, r.sums, r.targets = first, newUpper(p-first, tail.Cols), make([]float64, s.layout.Targets)
	}
	floats.Add(r.targets, r.squares[p-first:tail.Cols])
	s.startGram(linalg.View(r.sums, first-r.first, first-r.first, p-first, tail.Cols), tail)
}

// settle moves the remainder into R.
func (s *scatter) settle() {
	s.gram.Wait()
	r := &s.remainder
	if r.sums.Rows == 0 {
		return
	}
	u := semidefiniteFactor(r.sums)
	explained, lengths := make([]float64, s.layout.Targets), linalg.Row(s.sums, s.layout.Features)[s.layout.Features:]
	addSquares(explained, linalg.View(u, 0, u.Rows, u.Rows, s.layout.Targets))
	for t, squares := range r.targets {
		lengths[t] = math.Sqrt(lengths[t]*lengths[t] + max(squares-explained[t], 0))
	}
	const each = linalg.Depth / 2
	for top := 0; top < u.Rows; top += each {
		rows := min(each, u.Rows-top)
		s.tile.PackPadded(linalg.View(u, top, top, rows, u.Cols-top), linalg.WholeStrips(rows))
		s.reflect(s.tile, s.layout.Features)
	}
	r.first, r.sums = 0, linalg.Matrix{}
}

// semidefiniteFactor returns [U U⁻ᵀB] for [G B], where G = UᵀU may be singular to
// rounding. It raises G's diagonal by as few roundings as let it be factored.
// Doubling the diagonal would be enough for any Gram matrix.
func semidefiniteFactor(m linalg.Matrix) linalg.Matrix {
	const negligible = 1e-290 // smaller squares have lost digits, and count as zero
	u := linalg.New(m.Rows, m.Cols)
	for shift := eps; shift <= 1; shift *= 4 {
		for j := range m.Rows {
			row := linalg.Row(u, j)[j:]
			copy(row, linalg.Row(m, j)[j:])
			row[0] *= 1 + shift
			if row[0] < negligible {
				row[0] = 1
			}
		}
		if linalg.Cholesky(context.Background(), u) == nil {
			break
		}
	}
	for j := range m.Rows {
		clear(linalg.Row(u, j)[:j])
		if linalg.Row(m, j)[j] < negligible {
			clear(linalg.Row(u, j))
		}
	}
	return u
}
