package nodes

import (
	"math"
	"math/cmplx"

	"github.com/tarn-rc/tarn/graph"
)

func init() { Register("seasonal_phase", SeasonalPhase{}) }

// SeasonalPhase says where each column stands in a cycle of known period, as cos kφ and
// sin kφ for k = 1 to Harmonics; φ is 0 at the peak. It reads φ off the column
// and not off a clock, so a sequence may start anywhere in the cycle:
//
//	φ[t] = arg Σ w(a)·(x[t-a] - mean)·exp(2πi·a/period),  w(a) = exp(-a/(memory·period))
//
// The mean has the same weights. φ settles after a period or two, and a column
// that has not varied gives zeros.
type SeasonalPhase struct {
	Period    float64 `setting:"period" required:"true" min:"2" show:"true" help:"rows in a cycle; it need not be whole"`
	Harmonics int     `setting:"harmonics" default:"1" min:"1" max:"1000" show:"true" help:"multiples of the angle to give"`
	Memory    float64 `setting:"memory" default:"10" above:"0" help:"periods over which old rows fade"`
}

// phaseValues is a column's share of the state: Σw, the mean, and the real and
// imaginary parts of Σw·exp(iωa) and of the sum that gives φ.
const phaseValues = 6

// Build implements [graph.Node].
func (n SeasonalPhase) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	fade := math.Exp(-1 / (n.Memory * n.Period))
	turn := cmplx.Rect(fade, 2*math.Pi/n.Period)
	return statefulTransform{transform{2 * n.Harmonics * width, func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		y, state := out.Data, s.Values
		for _, x := range in[0].Data {
			v := (*[phaseValues]float64)(state)
			if state = state[phaseValues:]; len(state) == 0 {
				state = s.Values
			}
			weight := fade*v[0] + 1
			shift := (x - v[1]) * (1 / weight) // the next row need not wait for this division
			mean, older := v[1]+shift, turn*complex(v[2], v[3])
			sum := turn*complex(v[4], v[5]) + complex(x-mean-shift*real(older), -shift*imag(older))
			v[0], v[1], v[2], v[3], v[4], v[5] = weight, mean, real(older)+1, imag(older), real(sum), imag(sum)

			size := math.Sqrt(real(sum)*real(sum) + imag(sum)*imag(sum))
			if size < 1e-150 || size > 1e150 { // the squares have left the range of float64
				size = cmplx.Abs(sum)
			}
			if size > 0 {
				sum = complex(real(sum)/size, imag(sum)/size)
			}
			putHarmonics(y[:2*n.Harmonics], sum)
			y = y[2*n.Harmonics:]
		}
		return nil
	}}, phaseValues * width}, err
}
