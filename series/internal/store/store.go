// Package store keeps rows of numbers in memory or, if they are many, in a temporary file.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// StoreValues is how many values a store keeps in memory. Tests lower it.
var StoreValues = 4 << 20

// BlockValues is how many values are read or written at a time.
const BlockValues = 1 << 16

// Rows holds rows of one width: in memory while they are few, and otherwise
// in a temporary file. Rows that were never written are zero.
type Rows struct {
	Width, Rows int
	Values      []float64
	File        *os.File
}

// Grow makes room for that many rows in all.
func (s *Rows) Grow(rows int) (err error) {
	s.Rows = rows
	if size := rows * s.Width; s.File == nil && size <= StoreValues {
		if size > cap(s.Values) {
			// Unlike slices.Grow, make leaves new pages untouched until they are used.
			s.Values = append(make([]float64, 0, min(max(size, 8*cap(s.Values)), StoreValues)), s.Values...)
		}
		s.Values = s.Values[:size]
		return nil
	}
	if s.File == nil {
		if s.File, err = os.CreateTemp("", "tarn-table-"); err != nil {
			return spoolError(err)
		}
		_ = os.Remove(s.File.Name()) // so that no crash leaves it; Windows refuses, and close tries again
		if err := s.write(0, s.Values); err != nil {
			return err
		}
		s.Values = nil
	}
	return spoolError(s.File.Truncate(8 * int64(rows) * int64(s.Width)))
}

// Append adds whole rows at the end.
func (s *Rows) Append(values []float64) error {
	row := s.Rows
	if err := s.Grow(row + len(values)/s.Width); err != nil {
		return err
	}
	return s.write(row, values)
}

func (s *Rows) write(row int, values []float64) error {
	if s.File == nil {
		copy(s.Values[row*s.Width:], values)
		return nil
	}
	_, err := s.File.WriteAt(linalg.Bytes(values), 8*int64(row)*int64(s.Width))
	return spoolError(err)
}

// Read returns some rows, which are in the buffer if they were not in memory.
func (s *Rows) Read(from, to int, buffer *[]float64) ([]float64, error) {
	if s.File == nil {
		return s.Values[from*s.Width : to*s.Width], nil
	}
	*buffer = slices.Grow((*buffer)[:0], (to-from)*s.Width)[:(to-from)*s.Width]
	_, err := s.File.ReadAt(linalg.Bytes(*buffer), 8*int64(from)*int64(s.Width))
	return *buffer, spoolError(err)
}

// BlockRows is how many rows to read or write at a time.
func (s *Rows) BlockRows() int { return max(BlockValues/s.Width, 1) }

// ErrEnough ends [Rows.Each] early, without an error.
var ErrEnough = errors.New("no more rows are needed")

// Each visits the rows in order, until visit returns an error or ErrEnough.
func (s *Rows) Each(ctx context.Context, visit func(row []float64) error) error {
	return s.Range(ctx, 0, s.Rows, visit)
}

// Range is [Rows.Each] from one index up to another.
func (s *Rows) Range(ctx context.Context, from, to int, visit func(row []float64) error) error {
	var buffer []float64
	for ; from < to; from += s.BlockRows() {
		block, err := s.Read(from, min(from+s.BlockRows(), to), &buffer)
		for ; err == nil && len(block) > 0; block = block[s.Width:] {
			err = visit(block[:s.Width])
		}
		if errors.Is(err, ErrEnough) {
			return nil
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// Close removes the temporary file, if there is one.
func (s *Rows) Close() error {
	if s == nil || s.File == nil {
		return nil
	}
	closing := s.File.Close()
	if err := os.Remove(s.File.Name()); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(closing, err)
	}
	return closing
}

func spoolError(err error) error {
	if err != nil {
		return fmt.Errorf("a table this large needs room for temporary files (TMPDIR): %w", err)
	}
	return nil
}

// Scatter writes rows to any places in a store, a run of neighbours at a time.
type Scatter struct {
	*Rows
	places []int
	buffer []float64
}

// Row returns the memory to fill for a place.
func (s *Scatter) Row(at int) ([]float64, error) {
	if s.File == nil {
		return s.Values[at*s.Width:][:s.Width], nil
	}
	if len(s.buffer) >= 16*BlockValues {
		if err := s.Flush(); err != nil {
			return nil, err
		}
	}
	s.places, s.buffer = append(s.places, at), slices.Grow(s.buffer, s.Width)[:len(s.buffer)+s.Width]
	return s.buffer[len(s.buffer)-s.Width:], nil
}

// Flush writes the rows that are waiting.
func (s *Scatter) Flush() error {
	places, buffer := s.places, s.buffer
	s.places, s.buffer = places[:0], buffer[:0]
	if !slices.IsSorted(places) {
		order := make([]int, len(places))
		for i := range order {
			order[i] = i
		}
		slices.SortFunc(order, func(a, b int) int { return places[a] - places[b] })
		sorted := make([]float64, 0, len(buffer))
		for _, i := range order {
			sorted = append(sorted, buffer[i*s.Width:][:s.Width]...)
		}
		buffer = sorted
		slices.Sort(places)
	}
	for from, to := 0, 1; from < len(places); to++ {
		if to == len(places) || places[to] != places[to-1]+1 {
			if err := s.write(places[from], buffer[from*s.Width:to*s.Width]); err != nil {
				return err
			}
			from = to
		}
	}
	return nil
}
