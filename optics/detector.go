package optics

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tphakala/simd/c128"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Detector is a camera. It takes the intensity |E|², sums it over bins, adds
// noise and quantises, in that order. The zero value gives just the intensity.
type Detector struct {
	Binning   int      `setting:"binning" default:"1" min:"1" help:"a pixel sums a square of this many points a side"`
	Noise     float64  `setting:"noise" default:"0" min:"0" help:"deviation of each pixel's Gaussian noise"`
	Bits      int      `setting:"bits" default:"0" min:"0" max:"52" help:"round to 2^bits levels from 0 to full_scale; 0 neither rounds nor clips"`
	FullScale *float64 `setting:"full_scale" default:"1" above:"0" help:"the highest level, if there are bits"`
}

// Sensor is a [Detector] on a grid. It is safe to share.
type Sensor struct {
	Rows, Columns int // of an image
	detector      Detector
}

// Build checks the detector against a grid.
func (d Detector) Build(g Grid) (*Sensor, error) {
	if err := g.Check(); err != nil {
		return nil, err
	}
	d, err := settings.Resolve(d)
	if err != nil {
		return nil, fmt.Errorf("detector: %w", err)
	}
	if g.Rows%d.Binning != 0 || g.Columns%d.Binning != 0 {
		return nil, fmt.Errorf("detector: binning is %d, which does not divide the %d×%d grid", d.Binning, g.Rows, g.Columns)
	}
	return &Sensor{g.Rows / d.Binning, g.Columns / d.Binning, d}, nil
}

// Image returns the detector's picture of a wavefront. rng may be nil if there
// is no noise.
func (d Detector) Image(w Wavefront, rng *rand.Rand) (*mat.Dense, error) {
	if err := w.check(); err != nil {
		return nil, err
	}
	if d.Noise > 0 && rng == nil {
		return nil, errors.New("detector: has noise, and no random numbers to draw it from")
	}
	s, err := d.Build(w.Grid)
	if err != nil {
		return nil, err
	}
	image := make([]float64, s.Rows*s.Columns)
	s.Read(image, w.Field, rng)
	picture := mat.NewDense(s.Rows, s.Columns, image)
	return picture, linalg.Check("detector: the image", picture, s.Rows, s.Columns)
}

// Read fills image, row after row, from a field on the sensor's grid. It uses
// rng only if there is noise.
func (s *Sensor) Read(image []float64, field []complex128, rng *rand.Rand) {
	d := &s.detector
	if d.Binning == 1 {
		c128.AbsSq(image, field)
	} else {
		s.bin(image, field)
	}
	if d.Noise > 0 {
		for i := range image {
			image[i] += d.Noise * rng.NormFloat64()
		}
	}
	if d.Bits > 0 {
		steps := math.Ldexp(1, d.Bits) - 1
		for i, v := range image {
			image[i] = math.RoundToEven(min(max(v / *d.FullScale, 0), 1)*steps) / steps * *d.FullScale
		}
	}
}

func (s *Sensor) bin(image []float64, field []complex128) {
	side := s.detector.Binning
	clear(image)
	for row := range s.Rows * side {
		pixels := image[row/side*s.Columns:][:s.Columns]
		for p := range pixels {
			for _, e := range field[:side] {
				pixels[p] += intensity(e)
			}
			field = field[side:]
		}
	}
}
