package modelfile_test

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
)

// A reader that streams has only each member's own header to go by.
func TestAFileCanBeStreamed(t *testing.T) {
	data, le := encode(t, forecaster(t)), binary.LittleEndian
	want, got := unpack(t, data), members{}
	for string(data[:4]) == "PK\x03\x04" {
		const descriptorFollows = 1 << 3
		require.Zero(t, le.Uint16(data[6:])&descriptorFollows)
		name, extra, size := int(le.Uint16(data[26:])), int(le.Uint16(data[28:])), int(le.Uint32(data[18:]))
		contents := data[30+name+extra:][:size]
		require.Equal(t, le.Uint32(data[14:]), crc32.ChecksumIEEE(contents))
		got[string(data[30:][:name])], data = contents, data[30+name+extra+size:]
	}
	assert.Equal(t, want, got)
}

func TestTheManualHasEveryWeight(t *testing.T) {
	page, err := os.ReadFile("../docs/model-file.md")
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(page), "### Weights")
	listed := func(kind, role string) bool {
		return slices.ContainsFunc(strings.Split(section, "\n"), func(line string) bool {
			cells := strings.Split(line, "|")
			return len(cells) > 3 && strings.Contains(cells[1], "`"+kind+"`") && strings.Contains(cells[2], "`"+role+"`")
		})
	}
	for _, s := range catalogue(t) {
		for _, v := range s.model.Plan().Nodes {
			weights := v.Weights()
			if layer, _ := graph.Innermost[*nodes.ESNOp](v.Op); layer != nil {
				ones := slices.Repeat([]float64{1}, layer.Port().Width)
				calibrated, err := layer.WithGains(nodes.Gains{Gain: ones, Offset: ones, Recurrent: ones})
				require.NoError(t, err)
				weights = calibrated.Weights()
			}
			for role := range weights {
				kind := settings.NameOf(v.Settings)
				require.True(t, listed(kind, role), "docs/model-file.md lacks the weight %s of %s", role, kind)
			}
		}
	}
}
