package solvers

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
)

// scatter is the CPU's [Scatter].
type scatter struct {
	layout   Layout
	centring *centring

	// While there are fewer rows than this, they are kept as they are, and solved
	// through their reduction.
	keepBelow int
	kept      []*linalg.Panels
	keptRows  int
	trace     float64 // of the kept rows
	reduced   reduction
	outer     linalg.Matrix // their products with each other, for solveDual

	queued []float64 // rows from merged summaries, until they fill a tile

	factorScratch linalg.Matrix // the last solve's factor, as room for the next
	surveyed      *survey       // R, if it has been made ready for many penalties

	// sums is the upper triangle of the Gram matrix, or else [R QᵀY] and a last row
	// that has the length of what the features leave of each target.
	sums            linalg.Matrix
	tile, otherTile linalg.Panels
	multiplied      linalg.Panels // the one that gram reads
	gram            linalg.Product
	qr              linalg.QR
	squares         []float64 // scratch, for the columns of a tile
	remainder       remainder // what R is still to take
}

func newScatter(layout Layout) *scatter {
	return &scatter{layout: layout, keepBelow: (layout.Features + 1) / 2}
}

func (s *scatter) width() int { return s.layout.Features + s.layout.Targets }

// prepare allocates the staging area on first use, so that a fit without rows costs no
// memory.
func (s *scatter) prepare() error {
	if s.centring != nil {
		return nil
	}
	height := linalg.Depth
	if s.layout.Orthogonal && s.width() > linalg.Depth {
		height *= 2 // each tile of a QR has work that does not depend on its height
	}
	err := memory.Check("solvers: a tile of features", 5*linalg.Depth*float64(s.width()))
	if err == nil {
		s.centring = newCentring(height, s.width(), s.layout.Centred)
	}
	return err
}

func (s *scatter) Add(x, y mat.Matrix, weights []float64) error {
	features, targets := linalg.Raw(x), linalg.Raw(y)
	if err := cmp.Or(checkValues(features, targets, weights), s.prepare()); err != nil {
		return err
	}
	if s.keepsRows() && len(weights) >= s.centring.room() { // refuse them before anything has changed
		rows := floats.Count(func(w float64) bool { return w > 0 }, weights)
		if err := s.checkMemory(s.keptRows + s.queuedRows() + len(s.centring.weights) + rows); err != nil {
			return err
		}
	}
	s.centring.reserve(len(weights))
	for top := 0; top < len(weights); {
		run := weights[top:min(top+s.centring.room(), len(weights))]
		if gap := slices.Index(run, 0); gap >= 0 {
			run = run[:gap]
		}
		if len(run) > 0 {
			s.centring.add(linalg.View(features, top, 0, len(run), features.Cols), linalg.View(targets, top, 0, len(run), targets.Cols), run)
		}
		top += max(len(run), 1)
		if s.centring.room() == 0 {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush passes the queued and the staged rows to addTile.
func (s *scatter) flush() error {
	if err := s.sendQueued(); err != nil {
		return err
	}
	if rows := len(s.centring.weights); rows > 0 {
		return s.addTile(rows+simd.TileRows, s.centring.pack)
	}
	return nil
}

// addTile has pack fill a tile of at most that many rows, and then keeps the tile or adds
// it to the sums. The Gram update runs on idle cores while the caller computes the next
// rows.
func (s *scatter) addTile(rows int, pack func(*linalg.Panels)) error {
	s.surveyed = nil
	if s.canKeep(rows) {
		if err := s.checkMemory(s.keptRows + rows); err != nil {
			return err
		}
		tile := &linalg.Panels{}
		pack(tile)
		s.kept, s.keptRows = append(s.kept, tile), s.keptRows+tile.Rows
		for q, p := 0, s.layout.Features; q*simd.PanelWidth < p; q++ {
			s.trace += sumOfSquares(linalg.View(tile.Panel(q), 0, 0, tile.Rows, min(simd.PanelWidth, p-q*simd.PanelWidth)))
		}
		return nil
	}
	if err := s.allocate(); err != nil {
		return err
	}
	s.tile, s.otherTile = s.otherTile, s.tile // the Gram update may still be reading the last
	pack(&s.tile)
	s.addToSums(&s.tile)
	return nil
}

// allocate makes room for the sums, and adds the kept tiles to them.
func (s *scatter) allocate() error {
	if !s.keepsRows() {
		return nil
	}
	if err := s.checkMemory(s.layout.Features); err != nil {
		return err
	}
	rows := s.layout.Features
	if s.layout.Orthogonal {
		rows++
	}
	s.sums = newUpper(rows, s.width())
	for _, tile := range s.kept {
		s.addToSums(tile)
	}
	s.kept, s.keptRows, s.reduced, s.outer = nil, 0, reduction{}, linalg.Matrix{}
	return nil
}

// newUpper returns zeros, whose upper triangle is about to be added to. A new page that
// is read before it is written faults twice, and the second fault interrupts every
// other core.
func newUpper(rows, cols int) linalg.Matrix {
	m := linalg.New(rows, cols)
	eachRow(m, func(j int) { clear(linalg.Row(m, j)[j:]) })
	return m
}

// eachRow visits the rows of a new matrix, on several cores if it is large. Most of the
// time goes in the faults of its pages.
func eachRow(m linalg.Matrix, visit func(j int)) {
	rows := 1 + (1<<18)/m.Cols
	parallel.For((m.Rows+rows-1)/rows, func(task int) {
		for j := task * rows; j < min((task+1)*rows, m.Rows); j++ {
			visit(j)
		}
	})
}

// addToSums adds a tile to the sums. An orthogonal layout also takes a narrower
// one, which stands for rows that begin with zeros.
func (s *scatter) addToSums(tile *linalg.Panels) {
	s.gram.Wait()
	switch {
	case !s.layout.Orthogonal:
		s.startGram(s.sums, *tile)
	case tile.Cols == s.width():
		s.reflectOrDefer(tile)
	default:
		s.reflect(*tile, s.layout.Features)
	}
}

// startGram begins to add tileᵀ·tile to the upper triangle of sums.
func (s *scatter) startGram(sums linalg.Matrix, tile linalg.Panels) {
	s.multiplied = tile
	s.gram.C, s.gram.Alpha, s.gram.A, s.gram.B, s.gram.Upper = sums, 1, &s.multiplied, &s.multiplied, true
	s.gram.Start()
}

// reflect takes a tile of the last columns into the rows of R before row end. If that is
// all of them, it also adds up what is left of the targets.
func (s *scatter) reflect(tile linalg.Panels, end int) {
	p, first := s.layout.Features, s.width()-tile.Cols
	if first < end {
		s.qr.Add(linalg.View(s.sums, first, first, end-first, tile.Cols), &tile, nil)
	}
	if end < p {
		return
	}
	left := max(p-first, 0) / simd.PanelWidth * simd.PanelWidth // the panel of the first target
	targets := tile.From(left)
	s.squares = targets.SquaredLengths(s.squares)
	lengths := linalg.Row(s.sums, p)
	for c := max(p, first); c < s.width(); c++ {
		lengths[c] = math.Sqrt(lengths[c]*lengths[c] + s.squares[c-first-left])
	}
}

// addSquares adds the squared length of each column of m to sums.
func addSquares(sums []float64, m linalg.Matrix) {
	for r := range m.Rows {
		for c, v := range linalg.Row(m, r) {
			sums[c] += v * v
		}
	}
}

func (s *scatter) Moments() (mean []float64, trace float64, err error) {
	if err := s.flush(); err != nil {
		return nil, 0, err
	}
	s.settle()
	p := s.layout.Features
	switch {
	case s.keepsRows():
		trace = s.trace
	case s.layout.Orthogonal:
		for j := range p {
			row := linalg.Row(s.sums, j)[j:p]
			trace += simd.Dot(row, row)
		}
	default:
		for j := range p {
			trace += linalg.Row(s.sums, j)[j]
		}
	}
	mean, _ = s.centring.total()
	return mean, trace, nil
}

func sumOfSquares(m linalg.Matrix) (sum float64) {
	if m.Stride == m.Cols {
		m.Rows, m.Cols = 1, m.Rows*m.Cols
	}
	for r := range m.Rows {
		sum += simd.Dot(linalg.Row(m, r), linalg.Row(m, r))
	}
	return sum
}

func (s *scatter) Triangle() (*mat.Dense, error) { return linalg.Dense(s.sums), nil }

func (s *scatter) Close() error {
	s.gram.Wait()
	return nil
}
