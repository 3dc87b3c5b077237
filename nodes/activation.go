package nodes

import (
	"slices"

	"github.com/tarn-rc/tarn/internal/simd"
)

// Activation names a unit's nonlinearity.
type Activation string

// The activations.
const (
	Tanh     Activation = "tanh"
	ReLU     Activation = "relu"
	Sigmoid  Activation = "sigmoid"
	Identity Activation = "identity"
)

// leaky returns the function that replaces z with (1 - leak)·previous + leak·f(z),
// for up to that many units.
func (a Activation) leaky(units int) func(z, previous, leak []float64) {
	switch a {
	case Tanh:
		return func(z, previous, leak []float64) { simd.TanhLeak(z, z, previous, leak) }
	case Sigmoid: // σ(z) = ½·1 + ½·tanh(z/2), which is a leak towards 1
		ones, halves := slices.Repeat([]float64{1}, units), slices.Repeat([]float64{0.5}, units)
		return func(z, previous, leak []float64) {
			simd.Mul(z, z, halves)
			simd.TanhLeak(z, z, ones, halves)
			simd.Mix(z, z, previous, leak)
		}
	case ReLU:
		zeros := make([]float64, units)
		return func(z, previous, leak []float64) {
			simd.Max(z, z, zeros)
			simd.Mix(z, z, previous, leak)
		}
	default:
		return func(z, previous, leak []float64) { simd.Mix(z, z, previous, leak) }
	}
}
