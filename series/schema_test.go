package series

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// saved returns the options that read a table as an earlier one was read, after a trip through JSON.
func saved(t *testing.T, text string, o Options) (later Options) {
	t.Helper()
	data, err := json.Marshal(read(t, text, o).Schema)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &later.Schema))
	return later
}

func TestASchemaRemembersHowItsTableWasSpelled(t *testing.T) {
	cell := func(text string, o Options, row int) float64 {
		values, err := read(t, text, o).Series[0].Values(row, row+1)
		require.NoError(t, err)
		return values.At(0, 0)
	}
	gaps := "x\n5\n-999\n7\n\n3\n"
	later := saved(t, gaps, Options{Gaps: []string{"-999"}, EmptyLines: EmptyIsGap})
	assert.True(t, math.IsNaN(cell(gaps, later, 1)))
	assert.True(t, math.IsNaN(cell(gaps, later, 3)))

	later = saved(t, "x\n1,5\n7,25\n3,5\n", Options{Decimal: ','})
	assert.InDelta(t, 1.5, cell("x\n1,5\n7,25\n3,5\n", later, 0), 0)
	assert.InDelta(t, 1234, cell("x\n1.234\n7.250\n3.500\n", later, 0), 0)
	assert.InDelta(t, 1.234, cell("x\n1.234\n7.25\n3.5\n", later, 0), 0, "the table shows its own mark")

	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	autumn := "time,x\n2024-10-27 01:00,5\n2024-10-27 02:00,3\n2024-10-27 02:00,8\n2024-10-27 03:00,4\n"
	assert.InDelta(t, 4, cell(autumn, saved(t, autumn, Options{Zone: berlin}), 2), 0)
}
