package series

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"unsafe"
)

// storeValues is how many values a store keeps in memory. Tests lower it.
var storeValues = 4 << 20

// blockValues is how many values are read or written at a time.
const blockValues = 1 << 16

// store holds rows of one width: in memory while they are few, and otherwise
// in a temporary file. Rows that were never written are zero.
type store struct {
	width, rows int
	values      []float64
	file        *os.File
}

// grow makes room for that many rows in all.
func (s *store) grow(rows int) (err error) {
	s.rows = rows
	if size := rows * s.width; s.file == nil && size <= storeValues {
		if size > cap(s.values) {
			// Unlike slices.Grow, make leaves new pages untouched until they are used.
			s.values = append(make([]float64, 0, min(max(size, 8*cap(s.values)), storeValues)), s.values...)
		}
		s.values = s.values[:size]
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "tarn-table-"); err != nil {
			return spoolError(err)
		}
		_ = os.Remove(s.file.Name()) // so that no crash leaves it; Windows refuses, and close tries again
		if err := s.write(0, s.values); err != nil {
			return err
		}
		s.values = nil
	}
	return spoolError(s.file.Truncate(8 * int64(rows) * int64(s.width)))
}

func (s *store) append(values []float64) error {
	row := s.rows
	if err := s.grow(row + len(values)/s.width); err != nil {
		return err
	}
	return s.write(row, values)
}

func (s *store) write(row int, values []float64) error {
	if s.file == nil {
		copy(s.values[row*s.width:], values)
		return nil
	}
	_, err := s.file.WriteAt(bytesOf(values), 8*int64(row)*int64(s.width))
	return spoolError(err)
}

// read returns some rows, which are in the buffer if they were not in memory.
func (s *store) read(from, to int, buffer *[]float64) ([]float64, error) {
	if s.file == nil {
		return s.values[from*s.width : to*s.width], nil
	}
	*buffer = slices.Grow((*buffer)[:0], (to-from)*s.width)[:(to-from)*s.width]
	_, err := s.file.ReadAt(bytesOf(*buffer), 8*int64(from)*int64(s.width))
	return *buffer, spoolError(err)
}

func (s *store) blockRows() int { return max(blockValues/s.width, 1) }

var errEnough = errors.New("no more rows are needed")

// each visits the rows in order, until visit returns an error or errEnough.
func (s *store) each(ctx context.Context, visit func(row []float64) error) error {
	var buffer []float64
	for from := 0; from < s.rows; from += s.blockRows() {
		block, err := s.read(from, min(from+s.blockRows(), s.rows), &buffer)
		for ; err == nil && len(block) > 0; block = block[s.width:] {
			err = visit(block[:s.width])
		}
		if errors.Is(err, errEnough) {
			return nil
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) close() error {
	if s == nil || s.file == nil {
		return nil
	}
	closing := s.file.Close()
	if err := os.Remove(s.file.Name()); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(closing, err)
	}
	return closing
}

// bytesOf views values as bytes. The file never leaves this process.
func bytesOf(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}

func spoolError(err error) error {
	if err != nil {
		return fmt.Errorf("a table this large needs room for temporary files (TMPDIR): %w", err)
	}
	return nil
}
