package sweep

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/trainers"
)

// labelled reports whether each sequence has one row of targets.
func labelled(data trainers.Sequences) bool {
	for _, sequence := range data {
		for _, target := range sequence.Targets {
			if linalg.Rows(target) != 1 {
				return false
			}
		}
	}
	return len(data[0].Targets) > 0
}

func label(s trainers.Sequence) (row []float64) {
	for _, name := range slices.Sorted(maps.Keys(s.Targets)) {
		row = append(row, mat.Row(nil, 0, s.Targets[name])...)
	}
	return row
}

func oneHot(data trainers.Sequences) bool {
	return !slices.ContainsFunc(data, func(s trainers.Sequence) bool {
		row := slices.Sorted(slices.Values(label(s)))
		n := len(row)
		return !math.IsNaN(row[0]) && (n < 2 || row[0] != 0 || row[n-2] != 0 || row[n-1] != 1)
	})
}

// checkData refuses data that cannot be cut into folds. A fit checks the rest.
func checkData(data trainers.Sequences) error {
	if len(data) == 0 {
		return errors.New("sweep: there is no data")
	}
	byLabel := labelled(data)
	for i, s := range data {
		rows := linalg.Rows(s.Inputs)
		if rows == 0 || s.Weights != nil && len(s.Weights) != rows {
			return fmt.Errorf("sweep: sequence %d has %d rows and %d weights", i, rows, len(s.Weights))
		}
		if !maps.EqualFunc(s.Targets, data[0].Targets, func(_, _ mat.Matrix) bool { return true }) {
			return fmt.Errorf("sweep: sequences 0 and %d have targets of different names", i)
		}
		for name, target := range s.Targets {
			if n := linalg.Rows(target); n != rows && !byLabel {
				return fmt.Errorf("sweep: sequence %d has %d rows, and %d of the targets %q; want as many, or one in every sequence", i, rows, n, name)
			}
		}
	}
	return nil
}

// digest identifies data. Study folders hold it, so it must never change.
func digest(data trainers.Sequences) string {
	hash := sha256.New()
	w := bufio.NewWriter(hash) // writing to a hash cannot fail
	write := func(name string, m linalg.Matrix) {
		_, _ = fmt.Fprintf(w, "%q %d %d\n", name, m.Rows, m.Cols)
		for r := range m.Rows {
			for _, v := range linalg.Row(m, r) {
				bits := math.Float64bits(v)
				if math.IsNaN(v) {
					bits = math.MaxUint64
				}
				_, _ = w.Write(binary.LittleEndian.AppendUint64(w.AvailableBuffer(), bits))
			}
		}
	}
	for _, s := range data {
		write("", linalg.Raw(s.Inputs))
		write("", linalg.Matrix{Rows: 1, Cols: len(s.Weights), Stride: len(s.Weights), Data: s.Weights})
		for _, name := range slices.Sorted(maps.Keys(s.Targets)) {
			write(name, linalg.Raw(s.Targets[name]))
		}
	}
	_ = w.Flush()
	return hex.EncodeToString(hash.Sum(nil))
}
