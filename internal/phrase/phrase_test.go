package phrase

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRatiosAreWordedWithoutExponents(t *testing.T) {
	for ratio, want := range map[float64]string{
		2.3e-9: "over 99% less than", 0.19: "81% less than", 0.999: "as much as", 1.5: "50% more than", 12.2: "12 times as much as",
	} {
		assert.Equal(t, want, Compared(ratio))
	}
	for share, want := range map[float64]string{3e-7: "under 0.1%", 0.0094: "0.9%", 1.04: "104%"} {
		assert.Equal(t, want, Percent(share))
	}
}
