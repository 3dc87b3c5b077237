package systems

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"
)

func init() { Register("channel_equalization", ChannelEqualization{}) }

// ChannelEqualization is the wireless channel of Jaeger and Haas (2004). Random symbols
// d from -3, -1, 1 and 3 are mixed with their neighbours, distorted, and given white noise:
//
//	q[n] = 0.08·d[n+2] - 0.12·d[n+1] + d[n] + 0.18·d[n-1] - 0.1·d[n-2] + 0.091·d[n-3]
//	       - 0.05·d[n-4] + 0.04·d[n-5] + 0.03·d[n-6] + 0.01·d[n-7]
//	u[n] = q[n] + 0.036·q[n]² - 0.011·q[n]³ + noise
//
// The task is to estimate the column d, which holds d[n - Delay], from u.
type ChannelEqualization struct {
	SNR   *float64 `setting:"snr" default:"24" min:"-100" max:"400" help:"the variance of the signal over that of the noise, in decibels"`
	Delay *int     `setting:"delay" default:"2" min:"0" max:"7" help:"rows by which the symbol to estimate lags"`
}

var (
	channelSymbols    = []float64{-3, -1, 1, 3}
	channelTaps       = []float64{0.08, -0.12, 1, 0.18, -0.1, 0.091, -0.05, 0.04, 0.03, 0.01}
	channelDistortion = []float64{0, 1, 0.036, -0.011} // by power of q
)

// Columns implements [System].
func (ChannelEqualization) Columns() []string { return []string{"u", "d"} }

// Transient implements [System].
func (ChannelEqualization) Transient() int { return len(channelTaps) }

// Orbit implements [System].
func (s ChannelEqualization) Orbit(rng *rand.Rand) (Orbit, error) {
	noise := math.Sqrt(channelVariance() / math.Pow(10, *s.SNR/10))
	d := make([]float64, len(channelTaps)) // from d[n+2] back
	return func(row []float64) error {
		copy(d[1:], d)
		d[0] = channelSymbols[rng.IntN(len(channelSymbols))]
		q, c := floats.Dot(channelTaps, d), channelDistortion
		row[0], row[1] = q*(c[1]+q*(c[2]+q*c[3]))+noise*rng.NormFloat64(), d[2+*s.Delay]
		return nil
	}, nil
}

// channelVariance returns that of u without noise. The moments of q follow from those
// of its independent terms by the binomial theorem.
func channelVariance() float64 {
	moments := [7]float64{1}
	for _, tap := range channelTaps {
		var next [7]float64
		for n := range next {
			for k := range n + 1 {
				for _, d := range channelSymbols {
					next[n] += float64(combin.Binomial(n, k)) * moments[n-k] * math.Pow(tap*d, float64(k)) / float64(len(channelSymbols))
				}
			}
		}
		moments = next
	}
	var mean, square float64
	for i, a := range channelDistortion {
		mean += a * moments[i]
		for j, b := range channelDistortion {
			square += a * b * moments[i+j]
		}
	}
	return square - mean*mean
}
