package auto

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/trainers"
)

// withMirror returns what the recipe is fitted to: the sequences and, if it is
// Mirrored, their negatives.
func (r Recipe) withMirror(data trainers.Sequences) trainers.Sequences {
	if !r.Mirrored {
		return data
	}
	both := slices.Clone(data)
	for _, sequence := range data {
		var negative mat.Dense
		negative.Scale(-1, sequence.Inputs)
		sequence.Inputs = &negative
		both = append(both, sequence)
	}
	return both
}

// tryMirrored tries the best recipe of each kind with the mirror image of the rows,
// if that overlaps them. Many oscillators have such a symmetry, and a short record
// of one has visited each side in other places.
func (s *search) tryMirrored(ctx context.Context, d *dataset) error {
	if d.drivers > 0 || slices.ContainsFunc(d.columns, func(c summary) bool { return c.least >= 0 || c.most <= 0 }) {
		return nil
	}
	var list []candidate
	for _, kind := range []func(trial) bool{hasKernel, hasPolynomial, hasReservoir} {
		if t := s.best(kind); s.mayWin(t, 10) {
			t.Mirrored, t.Kernel.Rows = true, t.Kernel.Rows*3/2
			list = append(list, t.atItsPenalty())
		}
	}
	return s.run(ctx, list)
}
