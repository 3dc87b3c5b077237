package nodes

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/optics"
)

// minParallelPixels is the smallest grid whose frames are worth another core.
const minParallelPixels = 256

// opticalKernel is the scratch of an [opticalOp]. It works in rounds of as many
// frames as the delay, which do not depend on each other.
type opticalKernel struct {
	*opticalOp
	offset, image []float64
	noise         *graph.Noise
	workers       []*opticalWorker
	job           *parallel.Job

	// The current round is frames first to end of the block.
	in         []graph.Block
	line       optics.Line
	before     int64 // frames of the sequence before the block
	first, end int
}

// opticalWorker is the scratch of one core, which has its own slots of the delay line. Any
// worker would compute the same frame, so their number changes no result.
type opticalWorker struct {
	step   func(optics.Line, int64, []complex128) []complex128
	u      []float64
	signal []float64
	frame  []complex128
}

// Kernel implements [graph.Op].
func (op *opticalOp) Kernel() graph.Kernel {
	channels, pixels := op.patterns.Dims()
	k := &opticalKernel{opticalOp: op, offset: make([]float64, pixels), image: linalg.Aligned(op.Port().Width), noise: op.seed.Noise("detector")}
	if offset := op.settings.InputOffset; offset != nil {
		k.offset = slices.Repeat([]float64{*offset}, pixels)
	}
	cores := 1
	if pixels >= minParallelPixels {
		cores = min(*op.settings.Loop.Delay, runtime.GOMAXPROCS(0))
	}
	for range cores {
		k.workers = append(k.workers, &opticalWorker{op.cavity.Stepper(), linalg.Aligned(channels), linalg.Aligned(pixels), linalg.Complex(linalg.Aligned(2 * pixels))})
	}
	k.job = parallel.NewJob(k.illuminate)
	return k.run
}

func (k *opticalKernel) run(s *graph.NodeState, in []graph.Block, out graph.Block) error {
	perRow := len(k.settings.TimeMask)
	k.in, k.line, k.before = in, linalg.Complex(s.Values), s.Step*int64(perRow)
	var rng *rand.Rand
	for k.first = 0; k.first < out.Rows*perRow; k.first = k.end {
		if err := s.Cancelled(); err != nil {
			return graph.AtRow(k.first/perRow, err)
		}
		k.end = min(k.first+*k.settings.Loop.Delay, out.Rows*perRow)
		if len(k.workers) > 1 {
			k.job.Run(len(k.workers))
		} else {
			k.illuminate(0)
		}
		for f := k.first; f < k.end; f++ {
			mean := out.Row(f / perRow)
			if f%perRow == 0 {
				clear(mean)
				rng = k.noise.At(s, f/perRow)
			}
			k.sensor.Read(k.image, k.cavity.Output(k.line, k.before+int64(f)), rng)
			simd.Axpy(mean, 1/float64(perRow), k.image)
		}
	}
	return nil
}

// illuminate sends one worker's frames of the round into the loop.
func (k *opticalKernel) illuminate(worker int) {
	w, mask := k.workers[worker], k.settings.TimeMask
	for f := k.first; f < k.end; f++ {
		if frame := k.before + int64(f); k.cavity.Slot(frame)%len(k.workers) == worker {
			k.encode(w, f/len(mask), mask[f%len(mask)])
			w.step(k.line, frame, w.frame)
		}
	}
}

// encode fills the worker's frame from a row of the block.
func (k *opticalKernel) encode(w *opticalWorker, row int, mask float64) {
	joinRow(w.u, k.in, row)
	patterns := k.patterns.RawMatrix()
	simd.Combine(w.signal, k.offset, patterns.Data, patterns.Stride, w.u)
	if k.settings.Encoding == Amplitude {
		f64.Scale(w.signal, w.signal, mask)
		frame := linalg.Parts(w.frame)
		f64.Interleave2(frame, w.signal, w.signal)
		simd.Mul(frame, frame, linalg.Parts(k.beam))
		return
	}
	for i, s := range w.signal {
		sin, cos := math.Sincos(mask * s)
		w.frame[i] = k.beam[i] * complex(cos, sin)
	}
}
