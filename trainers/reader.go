package trainers

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// A batch of pieces goes to the scheduler together, which runs them in
// parallel. These limits bound the memory that a streamed source needs.
const (
	batchPieces = 1024
	batchValues = 1 << 20
)

// dataPass is one pass of a model over the data.
type dataPass struct {
	model *graph.Model
	pass  graph.Pass
	// rows limits the pass to some rows of each sequence; nil means all.
	rows func(sequence int) graph.Span
	// states holds, by sequence, states that outlive the pass. The other
	// sequences start afresh.
	states map[int]*graph.State
	// given returns a piece's rows of the nodes in pass.Given.
	given    func(p *piece) (mat.Matrix, error)
	visit    func(p *piece, tile *graph.Tile) error
	progress func(done int)
}

var errChanged = errors.New("trainers: the source gave other rows when it was read again")

func (d *dataset) runPass(ctx context.Context, r dataPass) error {
	var batch []piece
	var carried *graph.State // of a sequence that comes in several pieces
	var sequences []graph.Sequence
	values, read, done := 0, 0, 0
	flush := func() error {
		err := r.model.Stream(ctx, r.pass, sequences, func(tile *graph.Tile) error {
			return r.take(&batch[tile.Sequence], tile, &done)
		})
		batch, sequences, values = batch[:0], sequences[:0], 0
		return err
	}
	for p, err := range d.pieces(ctx) {
		if err != nil {
			return err
		}
		read += p.inputs.Rows
		if p.sequence >= len(d.extents) || p.start+p.inputs.Rows > d.extents[p.sequence].rows {
			return errChanged
		}
		if p.start == 0 {
			if carried = r.states[p.sequence]; carried == nil && p.inputs.Rows < d.extents[p.sequence].rows {
				carried = newState(r.model, d.first+p.sequence)
			}
		}
		if r.rows != nil {
			p = p.cut(r.rows(p.sequence))
		}
		if p.inputs.Rows == 0 {
			continue
		}
		continues := len(batch) > 0 && batch[len(batch)-1].sequence == p.sequence
		if continues || len(batch) == batchPieces || values >= batchValues {
			if err := flush(); err != nil {
				return err
			}
		}
		batch, values = append(batch, p), values+p.inputs.Rows*p.inputs.Cols
		sequence, err := r.sequence(&batch[len(batch)-1], carried, d.first)
		if err != nil {
			return err
		}
		sequences = append(sequences, sequence)
	}
	if read != d.rows {
		return errChanged
	}
	return flush()
}

// take hands a tile to the visitor, and adds its rows to those that are done.
func (r *dataPass) take(p *piece, tile *graph.Tile, done *int) error {
	if tile.Err != nil {
		return fmt.Errorf("trainers: sequence %d: %w", p.sequence, tile.Err)
	}
	if r.pass.Ends {
		*done += tile.Row // the rows that it did not hand out
	}
	*done += len(tile.Filled)
	if r.progress != nil {
		r.progress(*done)
	}
	if r.visit == nil {
		return nil
	}
	return r.visit(p, tile)
}

// sequence returns a piece as the scheduler takes it. first keys the noise of sequence 0.
func (r *dataPass) sequence(p *piece, state *graph.State, first int) (s graph.Sequence, err error) {
	s = graph.Sequence{Rows: linalg.Dense(p.inputs), State: state, ID: uint64(first + p.sequence)}
	if r.given != nil {
		s.Given, err = r.given(p)
	}
	return s, err
}

func newState(model *graph.Model, sequence int) *graph.State {
	s := model.NewState()
	s.Sequence = uint64(sequence)
	return s
}
