// Package npyheader reads the header of a NumPy .npy file that may be damaged.
package npyheader

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
)

// Header describes the numbers that follow it.
type Header struct {
	Type    string // in NumPy's spelling, such as <f8
	Shape   []int
	Fortran bool // the first index varies fastest
}

var errDamaged = errors.New("it has no .npy header, or a damaged one")

// Read leaves r at the first number. It guards package npy, which allocates
// whatever length a header claims and panics on a malformed one.
func Read(r io.Reader) (_ Header, err error) {
	var start [12]byte // the magic, the version and, after version 1, a 32-bit length
	if _, err := io.ReadFull(r, start[:]); err != nil || start[6] != 1 && binary.LittleEndian.Uint32(start[8:]) > 1<<16 {
		return Header{}, errDamaged
	}
	defer func() {
		if recover() != nil {
			err = errDamaged
		}
	}()
	array, err := npy.NewReader(io.MultiReader(bytes.NewReader(start[:]), r))
	if err != nil {
		return Header{}, errDamaged
	}
	descr := array.Header.Descr
	return Header{strings.Trim(descr.Type, `'"`), descr.Shape, descr.Fortran}, nil
}
