package pipeline

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/series"
)

func TestALongHistoryKeepsEachColumnsLatestValues(t *testing.T) {
	t.Parallel()
	text := "a,b\n" + strings.Repeat("5,7\n", 20) + strings.Repeat("3,\n", 30)
	read, err := series.Read(t.Context(), strings.NewReader(text), series.Options{})
	require.NoError(t, err)
	past := span{Series: read.Series[0], rows: 50}
	for _, c := range []struct{ n, columns, want int }{{8, 1, 42}, {8, 2, 12}, {21, 2, 0}, {51, 1, 0}} {
		start, err := past.startOfLatest(c.n, c.columns)
		require.NoError(t, err)
		assert.Equal(t, c.want, start, c)
	}
}
