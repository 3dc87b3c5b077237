package modelfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/tarn-rc/tarn/internal/npyheader"
)

type number interface{ float64 | int64 | int32 }

// dtype returns numpy's name for T in little-endian order.
func dtype[T number]() string {
	if _, isFloat := any(T(0)).(float64); isFloat {
		return "<f8"
	}
	return fmt.Sprintf("<i%d", binary.Size(T(0)))
}

// chunkValues is how many numbers are converted at a time, which is several
// times as fast as package npy's one at a time.
const chunkValues = 1 << 13

// encodeArray writes a .npy array of version 1.0, whose shape is a Python tuple.
// npy.Write gives an empty array the wrong shape.
func encodeArray[T number](w io.Writer, shape string, rows iter.Seq[[]T]) error {
	const length = 128 - 10 // so that the numbers begin at a multiple of 64 bytes
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", dtype[T](), shape)
	buffer := fmt.Appendf(nil, "%s\x01\x00%c\x00%-*s\n", npy.Magic[:], length, length-1, header)
	_, err := w.Write(buffer)
	for row := range rows {
		for chunk := range slices.Chunk(row, chunkValues) {
			if err != nil {
				return err
			}
			buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, chunk) // T has a fixed size
			_, err = w.Write(buffer)
		}
	}
	return err
}

// decodeArray reads the whole of r as a .npy array, and allocates only as much as r holds.
func decodeArray[T number](r *io.LimitedReader) ([]T, []int, error) {
	header, err := npyheader.Read(r)
	if err != nil {
		return nil, nil, err
	}
	size, want := binary.Size(T(0)), dtype[T]()
	shape, count := header.Shape, 1.0
	for _, n := range shape {
		count *= float64(n)
	}
	switch {
	case header.Type != want || header.Fortran:
		return nil, nil, fmt.Errorf("it holds %.20q with fortran_order %v; want %q in C order", header.Type, header.Fortran, want)
	case len(shape) < 1 || len(shape) > 2 || slices.Min(shape) < 0:
		return nil, nil, errors.New("its shape is not one or two sizes")
	case count*float64(size) != float64(r.N):
		return nil, nil, fmt.Errorf("its shape is %v, but it has %d bytes of numbers", shape, r.N)
	}
	values := make([]T, int(count))
	buffer := make([]byte, size*min(len(values), chunkValues))
	for chunk := range slices.Chunk(values, chunkValues) {
		if _, err := io.ReadFull(r, buffer[:len(chunk)*size]); err != nil {
			return nil, nil, err
		}
		if _, err := binary.Decode(buffer, binary.LittleEndian, chunk); err != nil {
			return nil, nil, err
		}
	}
	return values, shape, nil
}
