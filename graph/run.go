package graph

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
)

// Run computes an output row from each input row, in open loop and from a
// fresh state unless an option gives one. Every value must be finite. If a
// node diverges or fails, the rows before that come back with the error.
func (m *Model) Run(ctx context.Context, rows mat.Matrix, opts ...Option) (*mat.Dense, error) {
	return firstResult(m.RunBatch(ctx, []mat.Matrix{rows}, opts...))
}

// RunBatch is [Model.Run] for many sequences, of any lengths, in parallel.
// One that diverges does not stop the others.
func (m *Model) RunBatch(ctx context.Context, tables []mat.Matrix, opts ...Option) ([]*mat.Dense, error) {
	return m.runTables(ctx, Pass{Taps: m.plan.Outputs}, tables, opts)
}

// Observe estimates each row of a table before seeing its fed columns. NaN
// marks a gap. Rows that only prime the loop, and leading gaps, have no
// estimate, so a result of n rows is for the last n rows of the table.
func (m *Model) Observe(ctx context.Context, table mat.Matrix, opts ...Option) (*mat.Dense, error) {
	return firstResult(m.ObserveBatch(ctx, []mat.Matrix{table}, opts...))
}

// ObserveBatch is [Model.Observe] for many sequences.
func (m *Model) ObserveBatch(ctx context.Context, tables []mat.Matrix, opts ...Option) ([]*mat.Dense, error) {
	return m.runTables(ctx, Pass{Taps: m.plan.Outputs, Aligned: true, Bridge: true}, tables, opts)
}

// firstResult turns the results of a batch of one sequence into that sequence's result.
func firstResult(results []*mat.Dense, err error) (*mat.Dense, error) {
	if len(results) == 0 {
		return nil, err
	}
	return results[0], err
}

func (m *Model) runTables(ctx context.Context, pass Pass, tables []mat.Matrix, opts []Option) ([]*mat.Dense, error) {
	o, err := collectOptions(opts, len(tables))
	if err != nil {
		return nil, err
	}
	if o.drivers != nil {
		return nil, errors.New("graph: only a forecast takes future drivers; elsewhere drivers are columns of the table")
	}
	sequences, err := o.sequences(m, tables)
	if err != nil {
		return nil, err
	}
	c := newCollector(o, len(tables))
	for _, table := range tables {
		c.total += linalg.Rows(table)
	}
	if err := c.gather(ctx, m, pass, sequences); err != nil {
		return nil, err
	}
	return c.finish(sequences)
}

// collector keeps the rows and the failure of each sequence of a call.
type collector struct {
	options     *options
	results     []Block
	failures    []error
	done, total int
}

func newCollector(o *options, sequences int) *collector {
	return &collector{options: o, results: make([]Block, sequences), failures: make([]error, sequences)}
}

// gather streams the sequences and keeps the pass's taps side by side.
func (c *collector) gather(ctx context.Context, m *Model, pass Pass, sequences []Sequence) error {
	width := m.plan.Width(pass.Taps...)
	if err := memory.Check("graph: the result", float64(c.total-c.done)*float64(width)); err != nil {
		return err
	}
	for i, sequence := range sequences {
		c.results[i] = NewBlock(linalg.Rows(sequence.Rows), width).Resized(0)
	}
	return m.stream(ctx, pass, sequences, func(tile *Tile) error {
		result := &c.results[tile.Sequence]
		at := len(result.Data)
		*result = result.Resized(result.Rows + len(tile.Filled))
		for k := 0; k < len(tile.Taps) && len(tile.Filled) > 0; k++ {
			tap := tile.Taps[k]
			linalg.CopyRows(result.Data[at:], width, tap.Data, tap.Cols, tap.Rows, tap.Cols)
			at += tap.Cols
		}
		if tile.Err != nil {
			c.failures[tile.Sequence] = inSequence(tile.Sequence, len(sequences), tile.Err)
		}
		c.done += len(tile.Filled)
		if c.options.progress != nil {
			c.options.progress(c.done, c.total)
		}
		return nil
	})
}

func (c *collector) finish(sequences []Sequence) ([]*mat.Dense, error) {
	c.options.commit(sequences, c.failures)
	if c.options.progress != nil && c.done < c.total {
		c.options.progress(c.total, c.total)
	}
	results := make([]*mat.Dense, len(c.results))
	for i, block := range c.results {
		results[i] = block.Dense()
	}
	return results, errors.Join(c.failures...)
}
