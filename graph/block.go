package graph

import "gonum.org/v1/gonum/mat"

// Block is some consecutive rows of a signal. Data holds exactly Rows × Cols
// values, row after row.
type Block struct {
	Rows, Cols int
	Data       []float64
}

// NewBlock returns a block of zeros.
func NewBlock(rows, cols int) Block { return Block{rows, cols, make([]float64, rows*cols)} }

// Row returns row r, sharing the block's memory.
func (b Block) Row(r int) []float64 { return b.Data[r*b.Cols : (r+1)*b.Cols] }

// Slice returns the rows from first up to end, sharing the block's memory.
func (b Block) Slice(first, end int) Block {
	return Block{end - first, b.Cols, b.Data[first*b.Cols : end*b.Cols]}
}

// Resized returns the first rows of the block's memory, which may be more
// than it has now if it was made with more.
func (b Block) Resized(rows int) Block { return Block{rows, b.Cols, b.Data[:rows*b.Cols]} }

// Dense returns a matrix that shares the block's memory.
func (b Block) Dense() *mat.Dense {
	if len(b.Data) == 0 {
		return &mat.Dense{}
	}
	return mat.NewDense(b.Rows, b.Cols, b.Data)
}
