package metrics

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/settings"
)

func init() { Register("spectral_distance", SpectralDistance{}) }

// SpectralDistance says whether an estimate has the truth's rhythms, even after the two
// have parted, as a long forecast of chaos does. It is the Hellinger distance between
// their power spectra, each scaled to a sum of 1 (Mikhaeil, Monfared and Durstewitz, 2022):
//
//	√(1 - Σ √(p·q))
//
// So it is 0 for equal spectra and 1 for those that share no frequency. The score is the
// mean over the columns whose truth varies. A spectrum is the mean over segments that
// overlap by half, under a Hann window (Welch, 1967).
type SpectralDistance struct {
	Segment int `setting:"segment" min:"4" help:"rows in a segment; by default a power of 2 near an eighth of the rows, from 16 to 1024"`
}

// Score implements [Metric].
func (m SpectralDistance) Score(truth, estimate mat.Matrix) (float64, error) {
	m, badSettings := settings.Resolve(m)
	p, err := checkedPair(truth, estimate)
	if err = cmp.Or(badSettings, err); err != nil {
		return 0, err
	}
	rows := p.truth.Rows
	segment := cmp.Or(m.Segment, 1<<int(min(max(math.Log2(float64(rows)/8), 4), 10)))
	if rows < segment {
		return 0, fmt.Errorf("metrics: spectral_distance has %d rows; want at least a segment of %d", rows, segment)
	}
	var sum, count float64
	for c := range p.truth.Cols {
		want, got := mat.Col(nil, c, truth), mat.Col(nil, c, estimate)
		for r, v := range want {
			if math.IsNaN(v) {
				got[r] = v
			}
		}
		if a, b := amplitudes(want, segment), amplitudes(got, segment); a != nil && b != nil {
			sum, count = sum+floats.Distance(a, b, 2)/math.Sqrt2, count+1
		} else if a != nil { // a constant has none of the truth's frequencies
			sum, count = sum+1, count+1
		}
	}
	if count == 0 {
		return 0, ErrConstant
	}
	return finite(sum / count)
}

// HigherIsBetter implements [Metric].
func (SpectralDistance) HigherIsBetter() bool { return false }

// amplitudes returns the roots of a spectrum's shares, or nil for a constant. A gap
// counts as the mean.
func amplitudes(x []float64, segment int) []float64 {
	var mean, known, size, spread float64
	for _, v := range x {
		if !math.IsNaN(v) {
			known++
			mean, size = mean+(v-mean)/known, max(size, math.Abs(v))
		}
	}
	for r, v := range x {
		x[r] = 0
		if !math.IsNaN(v) && size > 0 {
			x[r] = (v - mean) / size
		}
		spread = max(spread, math.Abs(x[r]))
	}
	if spread <= rounding {
		return nil
	}
	fft, windowed := fourier.NewFFT(segment), make([]float64, segment)
	power, waves := make([]float64, segment/2+1), make([]complex128, segment/2+1)
	// The segments are spaced so that the last ends with the rows.
	steps := (2*(len(x)-segment) + segment - 1) / segment
	for step := range steps + 1 {
		for i, v := range x[step*(len(x)-segment)/max(steps, 1):][:segment] {
			windowed[i] = v * (1 - math.Cos(2*math.Pi*(float64(i)+0.5)/float64(segment)))
		}
		for k, wave := range fft.Coefficients(waves, windowed) {
			power[k] += real(wave * cmplx.Conj(wave))
		}
	}
	total := floats.Sum(power)
	for k := range power {
		power[k] = math.Sqrt(power[k] / total)
	}
	return power
}
