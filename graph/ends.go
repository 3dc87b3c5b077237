package graph

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// streamEnds runs a pass that has [Pass.Ends], as two passes over each group of
// sequences. The first takes their states up to the last row and has no taps, so
// it runs nothing that lies after the last node with memory. The second reads that row.
func (m *Model) streamEnds(ctx context.Context, pass Pass, sequences []Sequence, visit func(*Tile) error) error {
	if len(pass.Given) > 0 {
		return errors.New("graph: a pass over the ends of sequences takes no given rows")
	}
	tables, _, err := m.tables(sequences)
	if err != nil {
		return err
	}
	// An infinite value is refused here, where its place is known.
	for i, table := range tables {
		if err := checkInputs(table, pass.Bridge); err != nil {
			return inSequence(i, len(tables), err)
		}
	}
	leading := Pass{Aligned: pass.Aligned, Bridge: pass.Bridge, Training: pass.Training, untapped: slices.Concat(pass.Taps, pass.Resident)}
	fresh, own := m.plan.blankState(), make([]State, min(cpuLanes, len(sequences)))
	fresh.Values = m.plan.Initial
	for first := 0; first < len(sequences); first += cpuLanes {
		group, tables := slices.Clone(sequences[first:min(first+cpuLanes, len(sequences))]), tables[first:]
		for k := range group {
			if group[k].State == nil {
				own[k].CopyFrom(fresh)
				own[k].Sequence, group[k].State = group[k].ID, &own[k]
			}
			group[k].Rows = linalg.Dense(linalg.View(tables[k], 0, 0, max(tables[k].Rows-1, 0), tables[k].Cols))
		}
		var failed [cpuLanes]bool
		err := m.stream(ctx, leading, group, func(tile *Tile) error {
			if tile.Err == nil {
				return nil
			}
			steps := len(tile.Filled)
			failed[tile.Sequence] = true
			return visit(&Tile{Sequence: first + tile.Sequence, Row: tile.Row + steps, Step: tile.Step + int64(steps), Taps: make([]Block, len(pass.Taps)), Err: tile.Err})
		})
		if err != nil {
			return err
		}
		for k := range group {
			group[k].Rows = nil
			if tables[k].Rows > 0 && !failed[k] {
				group[k].Rows = linalg.Dense(linalg.View(tables[k], tables[k].Rows-1, 0, 1, tables[k].Cols))
			}
		}
		err = m.stream(ctx, pass, group, func(tile *Tile) error {
			tile.Sequence, tile.Row = first+tile.Sequence, tables[tile.Sequence].Rows-1
			return visit(tile)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkInputs returns an error for the first value of a table that a cursor would refuse.
func checkInputs(table blas64.General, bridge bool) error {
	c := cursor{pass: &Pass{Bridge: bridge}, table: table}
	for columns := []Span{{0, table.Cols}}; c.next < table.Rows; c.next++ {
		if _, err := c.countGaps(c.row(c.next), columns); err != nil {
			return err
		}
	}
	return nil
}
