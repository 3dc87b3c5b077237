package main

import (
	"encoding/csv"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/trainers"
)

// released holds model files that commit fc165e7 wrote, which between them use
// every record, and the answers that it gave from them. Never write them again.
const released = "testdata/released"

// Each line of commands.txt is the name of a stored answer, then its command.
func TestReleasedModelsGiveTheSameAnswers(t *testing.T) {
	for line := range strings.Lines(folder{t, released}.read("commands.txt")) {
		name, command, _ := strings.Cut(line, " ")
		t.Run(name, func(t *testing.T) {
			f := folder{t, released}
			assertSameTable(t, f.read("answers/"+name+".csv"), f.ok(command).out)
			f.ok("inspect " + strings.Fields(command)[3])
		})
	}
}

func TestReleasedCheckpointResumes(t *testing.T) {
	file, err := modelfile.Open(filepath.Join(released, "online.tarn"))
	require.NoError(t, err)
	checkpoint, err := modelfile.Record[trainers.Checkpoint]("online").Get(file)
	require.NoError(t, err)
	learner, err := trainers.Resume(file.Model, checkpoint, file.Arrays)
	require.NoError(t, err)

	// The checkpoint was made after the first 290 rows.
	wave := outcome{t: t, out: folder{t, released}.read("wave.csv")}.numbers("x")
	estimate := make([]float64, 1)
	for _, x := range wave[290:] {
		_, err := learner.Learn(file.State, []float64{x}, nil, estimate)
		require.NoError(t, err)
	}
	assert.InDelta(t, -0.6227874505133753, estimate[0], 1e-9)
}

// assertSameTable compares two CSV texts: numbers to rounding, and all else exactly.
func assertSameTable(t *testing.T, wantText, gotText string) {
	t.Helper()
	want, err := csv.NewReader(strings.NewReader(wantText)).ReadAll()
	require.NoError(t, err)
	got, err := csv.NewReader(strings.NewReader(gotText)).ReadAll()
	require.NoError(t, err)
	require.Len(t, got, len(want))
	require.Equal(t, want[0], got[0])
	for r, row := range want {
		for c, cell := range row {
			wanted, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				require.Equal(t, cell, got[r][c], "row %d of %s", r, want[0][c])
				continue
			}
			value, err := strconv.ParseFloat(got[r][c], 64)
			require.NoError(t, err)
			require.InDelta(t, wanted, value, 1e-8*max(1, math.Abs(wanted)), "row %d of %s", r, want[0][c])
		}
	}
}
