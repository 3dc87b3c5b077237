package sheet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/npyheader"
	"github.com/tarn-rc/tarn/internal/phrase"
)

// openArray reads a NumPy array of one or two dimensions. Its lines are its rows.
func (s *Reader) openArray(in *bufio.Reader) error {
	header, err := npyheader.Read(in)
	if err != nil {
		return err
	}
	size, decode := arrayDecoder(header.Type)
	shape := slices.Concat(header.Shape, []int{1})
	if decode == nil || len(shape) < 2 || len(shape) > 3 || shape[0] < 1 || shape[1] < 1 {
		return fmt.Errorf("the array has type %s and shape %v; want real numbers in rows (time) and columns", phrase.Quote(header.Type), header.Shape)
	}
	rows, cols := shape[0], shape[1]
	if err := s.name(nil, cols); err != nil {
		return err
	}
	// An array in column order has no whole row until its end.
	data, down, across := make([]byte, size*cols), 0, size
	errShort := fmt.Errorf("the file ends before the array's %s", phrase.Count(rows, "row"))
	if header.Fortran {
		if err := memory.Check("an array in Fortran order", float64(rows)*float64(cols)); err != nil {
			return err
		}
		if data, err = io.ReadAll(io.LimitReader(in, int64(rows*cols*size))); err != nil || len(data) < rows*cols*size {
			return errors.Join(errShort, err)
		}
		down, across = size, size*rows
	}
	line := 0
	s.Next = func(row []float64) error {
		if line == rows {
			return io.EOF
		}
		if down == 0 {
			if _, err := io.ReadFull(in, data); err != nil {
				return errShort
			}
		}
		row[0] = float64(line + 1)
		for i, c := range s.Columns {
			v := decode(data[line*down+i*across:])
			if c.Kind == Numeric && v-v == 0 && s.Options.Gaps == nil {
				row[c.Slot] = v
				c.Filled++
			} else {
				c.parse(s, strconv.FormatFloat(v, 'f', -1, 64), line+1, row)
			}
		}
		line++
		return nil
	}
	for _, c := range s.Columns {
		if c.forcedText = s.Options.IsText(c.Name); c.forcedText {
			c.Kind, c.Limit = Textual, MaxTexts
		}
	}
	s.decimal = '.'
	return nil
}

// arrayDecoder returns the size of an element and how to read one, or nil.
func arrayDecoder(dtype string) (int, func([]byte) float64) {
	var order binary.ByteOrder = binary.LittleEndian
	if strings.HasPrefix(dtype, ">") {
		order = binary.BigEndian
	}
	switch strings.TrimLeft(dtype, "<>|=") {
	case "f8":
		return 8, func(b []byte) float64 { return math.Float64frombits(order.Uint64(b)) }
	case "f4":
		return 4, func(b []byte) float64 { return float64(math.Float32frombits(order.Uint32(b))) }
	case "i8":
		return 8, func(b []byte) float64 { return float64(int64(order.Uint64(b))) }
	case "i4":
		return 4, func(b []byte) float64 { return float64(int32(order.Uint32(b))) }
	case "i2":
		return 2, func(b []byte) float64 { return float64(int16(order.Uint16(b))) }
	case "i1":
		return 1, func(b []byte) float64 { return float64(int8(b[0])) }
	case "u8":
		return 8, func(b []byte) float64 { return float64(order.Uint64(b)) }
	case "u4":
		return 4, func(b []byte) float64 { return float64(order.Uint32(b)) }
	case "u2":
		return 2, func(b []byte) float64 { return float64(order.Uint16(b)) }
	case "u1", "b1":
		return 1, func(b []byte) float64 { return float64(b[0]) }
	}
	return 0, nil
}
