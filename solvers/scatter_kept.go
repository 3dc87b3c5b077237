package solvers

import (
	"fmt"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
)

// wide reports whether the rows are so few that they are kept, and there are no sums.
func (s *scatter) wide() bool { return s.sums.Data == nil }

func (s *scatter) staysWide(rows int) bool {
	return s.wide() && s.keptRows+rows < s.room
}

// expect prepares for about that many rows. Keeping more than half as many as the
// features is a waste if they go on to outnumber them.
func (s *scatter) expect(rows int) {
	if rows >= s.room && rows < s.layout.Features && s.checkKept(s.layout.Features) == nil {
		s.room = s.layout.Features
	}
}

// check refuses that many rows if they, or their sums, would not fit in memory.
func (s *scatter) check(rows int) error {
	if rows < s.room {
		return s.checkKept(rows)
	}
	return memory.Check(fmt.Sprintf("solvers: fitting %d features and a target of width %d", s.layout.Features, s.layout.Targets),
		2*float64(s.layout.Features)*float64(s.width()))
}

func (s *scatter) checkKept(rows int) error {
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
