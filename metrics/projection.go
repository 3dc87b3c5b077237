package metrics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// projection finds how much of a term lies in the span of some recorded states. With Q
// an orthonormal basis of the centred states, that share of a term y is |Qᵀ·y|²/|y|².
type projection struct {
	rows int
	// polynomials[n-1] is the polynomial of degree n at each recorded input.
	polynomials [][]float64
	tiles       []basisTile
	width       int     // of Q
	rank        float64 // the sum of its squares
}

// basisTile is some rows of Q, which come from a few runs of recorded rows.
type basisTile struct {
	runs  []graph.Span
	basis linalg.Panels
}

// ErrNotWhite means that a recording's input is unfit to measure capacities with.
var ErrNotWhite = errors.New("capacities need an input that is drawn afresh for each row")

// repeatRows is the length of a stretch of input that comes again only by design.
const repeatRows = 100

func newProjection(ctx context.Context, d *recorded, lags, degree int) (*projection, error) {
	// A repeat adds no new value of a term, and would make chance look significant.
	known := max(lags+1, d.washout())
	var rows []int
	for _, group := range d.alike(min(max(known, repeatRows/2), repeatRows), known) {
		rows = append(rows, group[0])
	}
	p := &projection{rows: len(rows), width: len(d.live)}
	if len(rows) > 0 {
		if p.polynomials = orthonormalPolynomials(d.input, rows, max(degree, 2)); len(p.polynomials) == 0 {
			return nil, fmt.Errorf("metrics: the input never changes; %w", ErrNotWhite)
		}
	}
	if least := 2*p.width + 50; len(rows) < least {
		return nil, fmt.Errorf("metrics: %d rows are too few for %d states and %d lags: %d are left without the first %d, gaps and repeats; want at least %d",
			len(d.input), p.width, lags, len(rows), known-1, least)
	}
	if err := p.checkWhite(rows, min(lags, 10)); err != nil || p.width == 0 {
		return p, err
	}
	// A reservoir keeps its oldest memories in its faintest directions, so the first
	// round keeps all that are above rounding. The second mends what that rounding spoilt.
	q := d.standardised(rows)
	for _, floor := range []float64{1e-14 * math.Sqrt(float64(len(rows))), 1e-7} {
		if err := orthonormalise(ctx, q, floor); err != nil {
			return nil, err
		}
		centre(q)
	}
	p.rank = simd.SumOfSquares(q.Data)
	for some := range slices.Chunk(rows, 2*linalg.Depth) {
		var tile basisTile
		tile.basis.Pack(linalg.View(q, len(p.tiles)*2*linalg.Depth, 0, len(some), q.Cols))
		for _, r := range some {
			if last := len(tile.runs) - 1; last >= 0 && tile.runs[last].End == r {
				tile.runs[last].End++
			} else {
				tile.runs = append(tile.runs, graph.Span{Start: r, End: r + 1})
			}
		}
		p.tiles = append(p.tiles, tile)
	}
	return p, nil
}

// orthonormalise replaces x with x·R⁻¹. Directions that are much fainter than the floor stay faint.
func orthonormalise(ctx context.Context, x linalg.Matrix, floor float64) error {
	r, err := triangle(ctx, x, floor)
	if err != nil {
		return err
	}
	inverse := linalg.New(x.Cols, x.Cols) // transposed
	for i := range x.Cols {
		linalg.Row(inverse, i)[i] = 1
	}
	linalg.SolveUpper(r, inverse)
	batch, zeros := linalg.NewOperator(linalg.Dense(inverse)).NewBatch(), make([]float64, x.Cols)
	product := make([]float64, linalg.Depth*x.Cols)
	for rows := range slices.Chunk(x.Data[:x.Rows*x.Cols], len(product)) {
		batch.Apply(product[:len(rows)], zeros, rows)
		copy(rows, product)
	}
	return ctx.Err()
}

// orthonormalPolynomials evaluates at every input the polynomials, from degree 1, that
// are orthonormal over the inputs of some rows. An input of n values has only n - 1.
func orthonormalPolynomials(input []float64, rows []int, degree int) [][]float64 {
	mean := func(a, b []float64) (sum float64) {
		for _, r := range rows {
			sum += a[r] * b[r]
		}
		return sum / float64(len(rows))
	}
	least, most := math.Inf(1), math.Inf(-1)
	for _, r := range rows {
		least, most = min(least, input[r]), max(most, input[r])
	}
	scaled := slices.Clone(input)
	for r, u := range input {
		scaled[r] = (u - (least/2 + most/2)) / (most/2 - least/2)
	}
	list := [][]float64{slices.Repeat([]float64{1}, len(input))}
	for len(list) <= degree {
		next := make([]float64, len(input))
		simd.Mul(next, scaled, list[len(list)-1])
		before := mean(next, next)
		for _, lower := range slices.Concat(list, list) { // twice, for accuracy
			simd.Axpy(next, -mean(next, lower), lower)
		}
		after := mean(next, next)
		if !(after > 1e-12*before) {
			break
		}
		floats.Scale(1/math.Sqrt(after), next)
		list = append(list, next)
	}
	return list[1:]
}

func (p *projection) highestPower() int { return len(p.polynomials) }

// mostTerms is the number of terms that the rows can tell apart, within a bound on the work.
func (p *projection) mostTerms() int { return min(p.rows/2, max(3000, 2*p.width)) }

// checkWhite refuses an input that, or whose square, is correlated with its recent past.
func (p *projection) checkWhite(rows []int, lags int) error {
	low := p.polynomials[:min(2, len(p.polynomials))]
	for lag := 1; lag <= lags; lag++ {
		for _, now := range low {
			for _, before := range low {
				var sum, squares float64
				for _, r := range rows {
					product := now[r] * before[r-lag]
					sum, squares = sum+product, squares+product*product
				}
				if r := sum / float64(len(rows)); math.Abs(r) > 0.05 && sum*sum > 25*squares {
					return fmt.Errorf("metrics: the input depends on its value at lag %d (correlation %.2f); %w", lag, r, ErrNotWhite)
				}
			}
		}
	}
	return nil
}

// evaluate writes a term's values at the rows of a tile.
func (p *projection) evaluate(dst []float64, t term, tile *basisTile) {
	for _, run := range tile.runs {
		y := dst[:run.Len()]
		for k := 0; k < len(t); {
			power := 1
			for k+power < len(t) && t[k+power] == t[k] {
				power++
			}
			factor := p.polynomials[power-1][run.Start-t[k]:]
			if k == 0 {
				copy(y, factor)
			} else {
				simd.Mul(y, y, factor)
			}
			k += power
		}
		dst = dst[len(y):]
	}
}

// accumulate adds (Qᵀ·y)ᵀ for each term to a row of cross, and the products of the terms
// to the upper triangle of gram if that has rows. It returns their sums and sums of squares.
func (p *projection) accumulate(ctx context.Context, terms []term, cross, gram linalg.Matrix) (sums, squares []float64, err error) {
	sums, squares = make([]float64, len(terms)), make([]float64, len(terms))
	values := linalg.New(len(terms), p.tiles[0].basis.Rows)
	var packed linalg.Panels
	withBasis := linalg.Product{C: cross, Alpha: 1, A: &packed}
	withItself := linalg.Product{C: gram, Alpha: 1, A: &packed, B: &packed, Upper: true}
	for i := 0; i < len(p.tiles) && ctx.Err() == nil; i++ {
		tile := &p.tiles[i]
		values.Cols = tile.basis.Rows
		for k, t := range terms {
			y := linalg.Row(values, k)
			p.evaluate(y, t, tile)
			sums[k], squares[k] = sums[k]+floats.Sum(y), squares[k]+simd.SumOfSquares(y)
		}
		packed.PackTransposed(values, values.Cols)
		withBasis.B = &tile.basis
		withBasis.Run()
		if gram.Rows > 0 {
			withItself.Run()
		}
	}
	return sums, squares, ctx.Err()
}

// beyondChance returns the terms of which the states explain more than chance would.
// The share of an unrelated term has a beta distribution.
func (p *projection) beyondChance(ctx context.Context, terms []term) (found []term, err error) {
	const chance = 1e-6
	if len(terms) == 0 || p.rank < 0.5 {
		return nil, nil
	}
	threshold := 1 - mathext.InvRegIncBeta((float64(p.rows-1)-p.rank)/2, p.rank/2, chance)
	for some := range slices.Chunk(terms, 480) {
		cross := linalg.New(len(some), p.width)
		sums, squares, err := p.accumulate(ctx, some, cross, linalg.Matrix{})
		if err != nil {
			return nil, err
		}
		for k, t := range some {
			if spread := squares[k] - sums[k]*sums[k]/float64(p.rows); simd.SumOfSquares(linalg.Row(cross, k)) > threshold*spread && spread > 0 {
				found = append(found, t)
			}
		}
	}
	return found, nil
}

// capacities returns that of each term. On a finite number of rows the terms overlap a
// little, so each is first made orthogonal to those before it. Nothing is then counted
// twice, and by Bessel's inequality the sum is at most the rank of the states.
func (p *projection) capacities(ctx context.Context, terms []term) ([]float64, error) {
	n := len(terms)
	if n == 0 {
		return nil, nil
	}
	system := linalg.New(n, n+p.width)
	cross := linalg.View(system, 0, n, n, p.width)
	sums, _, err := p.accumulate(ctx, terms, cross, linalg.View(system, 0, 0, n, n))
	if err != nil {
		return nil, err
	}
	for k := range n {
		row := linalg.Row(system, k)[k:n]
		simd.Axpy(row, -sums[k]/float64(p.rows), sums[k:])
		row[0] *= 1 + 1e-11 // a term that the others make up gets nothing
	}
	if err := linalg.Cholesky(ctx, system); err != nil {
		return nil, fmt.Errorf("metrics: the terms cannot be told apart on these rows: %w", err)
	}
	// What the states do not compute of a term still falls by chance in their unclaimed directions.
	capacities, unclaimed := make([]float64, n), p.rank
	for k := range n {
		share := simd.SumOfSquares(linalg.Row(cross, k))
		unclaimed = max(unclaimed-share, 0)
		capacities[k] = max(share-(1-share)*unclaimed/max(float64(p.rows-1-k)-unclaimed, 1), 0)
	}
	return capacities, nil
}
