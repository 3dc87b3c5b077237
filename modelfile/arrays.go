package modelfile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/nodes/weights"
)

// A dense array is the member NAME.npy. A sparse one is compressed rows, as
// scipy lays them out: NAME/shape, /indptr, /indices and /data, each a .npy.
const extension = ".npy"

func vector(x []float64) *mat.VecDense {
	if len(x) == 0 {
		return &mat.VecDense{}
	}
	return mat.NewVecDense(len(x), x)
}

func writeList[T number](a *archiveWriter, name string, values []T) {
	a.member(name+extension, func(w io.Writer) error {
		return encodeArray(w, fmt.Sprintf("(%d,)", len(values)), slices.Values([][]T{values}))
	})
}

func (a *archiveWriter) matrix(name string, m mat.Matrix) {
	_, isVector := m.(*mat.VecDense)
	_, isSparse := m.(mat.NonZeroDoer)
	switch {
	case linalg.Rows(m) == 0:
		writeList[float64](a, name, nil)
	case isVector:
		writeList(a, name, mat.Col(nil, 0, m))
	case isSparse:
		a.sparse(name, m)
	default:
		a.dense(name, linalg.Raw(m))
	}
}

func (a *archiveWriter) dense(name string, m linalg.Matrix) {
	a.member(name+extension, func(w io.Writer) error {
		return encodeArray(w, fmt.Sprintf("(%d, %d)", m.Rows, m.Cols), func(yield func([]float64) bool) {
			if m.Stride == m.Cols {
				yield(m.Data[:m.Rows*m.Cols])
				return
			}
			for r := range m.Rows {
				if !yield(linalg.Row(m, r)) {
					return
				}
			}
		})
	})
}

func (a *archiveWriter) sparse(name string, m mat.Matrix) {
	rows, cols := m.Dims()
	if cols > math.MaxInt32 {
		a.err = fmt.Errorf("%s has %d columns, and the limit is %d", name, cols, math.MaxInt32)
	}
	starts := make([]int64, rows+1)
	linalg.DoNonZero(m, func(i, _ int, _ float64) { starts[i+1]++ })
	for i := range rows {
		starts[i+1] += starts[i]
	}
	next, columns, values := slices.Clone(starts), make([]int32, starts[rows]), make([]float64, starts[rows])
	linalg.DoNonZero(m, func(i, j int, v float64) {
		columns[next[i]], values[next[i]] = int32(j), v
		next[i]++
	})
	writeList(a, name+"/shape", []int64{int64(rows), int64(cols)})
	writeList(a, name+"/indptr", starts)
	writeList(a, name+"/indices", columns)
	writeList(a, name+"/data", values)
}

// matrix returns the named array, the same one however often it is asked for.
func (a *archive) matrix(name string) (m mat.Matrix, err error) {
	if m = a.loaded[name]; m != nil {
		return m, nil
	}
	if a.unread[name+"/shape"+extension] != nil {
		m, err = a.sparse(name)
	} else {
		m, err = a.dense(name)
	}
	if err != nil {
		return nil, err
	}
	a.loaded[name] = m
	return m, nil
}

func (a *archive) dense(name string) (mat.Matrix, error) {
	values, shape, err := readArray[float64](a, name)
	switch {
	case err != nil:
		return nil, err
	case len(values) == 0:
		return &mat.Dense{}, nil
	case len(shape) == 1:
		return vector(values), nil
	default:
		return mat.NewDense(shape[0], shape[1], values), nil
	}
}

func (a *archive) sparse(name string) (mat.Matrix, error) {
	shape, badShape := readList[int64](a, name+"/shape")
	starts, badStarts := readList[int64](a, name+"/indptr")
	columns, badColumns := readList[int32](a, name+"/indices")
	values, badValues := readList[float64](a, name+"/data")
	if err := errors.Join(badShape, badStarts, badColumns, badValues); err != nil {
		return nil, err
	}
	rows := len(starts) - 1
	if len(shape) != 2 || rows < 1 || shape[0] != int64(rows) || shape[1] > math.MaxInt32 || len(columns) != len(values) ||
		starts[0] != 0 || starts[rows] != int64(len(values)) || !slices.IsSorted(starts) {
		return nil, fmt.Errorf("the shape, indptr, indices and data of %.100q disagree", name)
	}
	entries := make([]weights.Entry, len(values))
	for i := range rows {
		for k := starts[i]; k < starts[i+1]; k++ {
			entries[k] = weights.Entry{Row: i, Col: int(columns[k]), Value: values[k]}
		}
	}
	m, err := weights.NewSparse(rows, int(shape[1]), entries)
	if err != nil {
		return nil, fmt.Errorf("%.100q: %w", name, err)
	}
	return m, nil
}

func readList[T number](a *archive, name string) ([]T, error) {
	values, shape, err := readArray[T](a, name)
	if err == nil && len(shape) != 1 {
		err = fmt.Errorf("%.100q has the shape %v; want one dimension", name, shape)
	}
	return values, err
}

// readArray reads an array of one or two dimensions.
func readArray[T number](a *archive, name string) (values []T, shape []int, err error) {
	err = a.member(name+extension, func(r io.Reader, size int64) (err error) {
		values, shape, err = decodeArray[T](&io.LimitedReader{R: r, N: size})
		return err
	})
	return values, shape, err
}
