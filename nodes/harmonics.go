package nodes

import (
	"math"

	"github.com/tarn-rc/tarn/graph"
)

func init() { Register("harmonics", Harmonics{}) }

// Harmonics takes each column to be a place in a cycle, such as the hour of the day. It
// gives cos kφ and sin kφ for k = 1 to Count, with φ = 2π·x/period. A readout of these
// can follow any smooth shape that repeats.
type Harmonics struct {
	Period float64 `setting:"period" default:"1" above:"0" show:"true" help:"the length of the cycle, in the units of the input"`
	Count  int     `setting:"count" default:"1" min:"1" max:"1000" show:"true" help:"multiples of the angle to give"`
}

// Build implements [graph.Node].
func (n Harmonics) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	return blockwise(in, 2*n.Count*totalWidth(in), func(y, x graph.Block) {
		for i, v := range x.Data {
			sin, cos := math.Sincos(2 * math.Pi * v / n.Period)
			putHarmonics(y.Data[2*n.Count*i:][:2*n.Count], complex(cos, sin))
		}
	})
}

// putHarmonics fills dst with the real and imaginary parts of z, z², z³ and so on.
func putHarmonics(dst []float64, z complex128) {
	for power := z; len(dst) > 0; dst, power = dst[2:], power*z {
		dst[0], dst[1] = real(power), imag(power)
	}
}
