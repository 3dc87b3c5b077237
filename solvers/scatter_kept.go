package solvers

import (
	"fmt"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
)

// keepsRows reports whether there are still so few rows that they are kept as they are, and
// not summed.
func (s *scatter) keepsRows() bool { return s.sums.Data == nil }

// canKeep reports whether the rows would still be kept after that many more.
func (s *scatter) canKeep(rows int) bool {
	return s.keepsRows() && s.keptRows+rows < s.keepBelow
}

// expect says how many rows will come. By default, rows are kept until they number half
// the features, since keeping more is wasted if they go on to outnumber the features. If
// they will not, all are kept, and if they will by far, none.
func (s *scatter) expect(rows int) {
	switch p := s.layout.Features; {
	case rows >= 3*p:
		s.keepBelow = 0
	case rows >= s.keepBelow && rows < p && s.checkKeptMemory(p) == nil:
		s.keepBelow = p
	}
}

// checkMemory refuses that many rows if they, or their sums, would not fit in memory.
func (s *scatter) checkMemory(rows int) error {
	if rows < s.keepBelow {
		return s.checkKeptMemory(rows)
	}
	return memory.Check(fmt.Sprintf("solvers: fitting %d features and a target of width %d", s.layout.Features, s.layout.Targets),
		2*float64(s.layout.Features)*float64(s.width()))
}

func (s *scatter) checkKeptMemory(rows int) error {
	n := float64(rows)
	return memory.Check(fmt.Sprintf("solvers: fitting %d rows of %d features", rows, s.layout.Features), n*(2*float64(s.width())+4*n))
}

// keptMatrix returns a copy of the kept tiles.
func (s *scatter) keptMatrix() linalg.Matrix {
	rows, top := linalg.New(s.keptRows, s.width()), 0
	for _, tile := range s.kept {
		tile.Unpack(linalg.View(rows, top, 0, tile.Rows, rows.Cols))
		top += tile.Rows
	}
	return rows
}

// keptTargetsTo copies the targets of the kept tiles.
func (s *scatter) keptTargetsTo(y linalg.Matrix) {
	top := 0
	for _, tile := range s.kept {
		tile.UnpackFrom(s.layout.Features, linalg.View(y, top, 0, tile.Rows, y.Cols))
		top += tile.Rows
	}
}
