package systems_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/series/systems"
)

func TestTheChannelFollowsItsEquation(t *testing.T) {
	generate := func(snr float64) (u, d []float64) {
		data, err := systems.Generate(systems.ChannelEqualization{SNR: &snr}, 20000)
		require.NoError(t, err)
		return mat.Col(nil, 0, data), mat.Col(nil, 1, data)
	}
	u, d := generate(400)
	for n := 5; n < 100; n++ {
		// Row n holds the symbol n - 2, so these are the symbols n - 7 to n + 2.
		q := floats.Dot(d[n-5:n+5], []float64{0.01, 0.03, 0.04, -0.05, 0.091, -0.1, 0.18, 1, -0.12, 0.08})
		require.InDelta(t, q+0.036*q*q-0.011*q*q*q, u[n], 1e-12)
	}
	noise, _ := generate(20)
	floats.Sub(noise, u)
	require.InEpsilon(t, 100, stat.Variance(u, nil)/stat.Variance(noise, nil), 0.03)
}
