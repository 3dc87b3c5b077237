package trainers

import (
	"iter"

	"gonum.org/v1/gonum/mat"
)

// Sequence is one series. Each starts from a fresh state and has its own washout.
type Sequence struct {
	// Inputs is the table. NaN marks a gap.
	Inputs mat.Matrix
	// Targets holds, for each named head, a row for each row of Inputs, or one
	// row for a head that is read at the end. They are in the units of the
	// output that the head leads to, and NaN marks a missing one.
	//
	// A head that is fed back needs none: it learns the next row of the table.
	// The other heads then also meet the target of row t with the fed columns of
	// row t-1, unless they are observers; see [graph.Graph.Observer].
	// If a fed-back head has targets, the table is read as [graph.Model.Run]
	// reads it, and nothing is shifted.
	Targets map[string]mat.Matrix
	// Weights is nil, or how much each row's targets count.
	Weights []float64
}

// Chunk is some consecutive rows of a sequence.
type Chunk struct {
	Sequence
	// More says that the next chunk continues this sequence.
	More bool
}

// Source is training data that need not fit in memory.
type Source interface {
	// Chunks yields all of the data from the start, the same at every call. It
	// must not overwrite a chunk that it has yielded.
	Chunks() iter.Seq2[Chunk, error]
}

// Sequences is a [Source] in memory.
type Sequences []Sequence

// Series returns tables that have no explicit targets, as a forecaster needs.
func Series(tables ...mat.Matrix) Sequences {
	list := make(Sequences, len(tables))
	for i, table := range tables {
		list[i].Inputs = table
	}
	return list
}

// Chunks implements [Source].
func (list Sequences) Chunks() iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		for _, sequence := range list {
			if !yield(Chunk{Sequence: sequence}, nil) {
				return
			}
		}
	}
}
