// Package cuda fits and runs models on an NVIDIA GPU, in float64:
//
//	device, err := cuda.Open(0)
//	fitted, report, err := trainers.Fit(ctx, model.On(device), data, options)
//
// It needs Linux, the NVIDIA driver and, to fit, cuBLAS and cuSOLVER. They are
// loaded at run time, so building needs neither cgo nor the CUDA toolkit.
// Whatever the device cannot do is an error, and never moves to the CPU.
// Cancelling stops after the current tile or factorisation. Memory goes back to
// the driver a quarter of a second after the last job ends.
//
// # How it works
//
// Every signal is some columns of one array, the tape, indexed by step, column and
// sequence. Concatenation is then only a list of columns, and a reservoir or a
// readout is a sparse sum over them. The tape starts empty, each slot is written
// once, and a thread polls the slots that it needs. A step therefore costs one
// trip through the second-level cache and no grid barrier. In closed loop every
// node has its own blocks of one cooperative kernel, so the whole forecast stays
// on the device. In a fit the reservoir takes half of the multiprocessors, and
// cuBLAS adds the previous tile to the Gram matrix on the rest.
//
// The source is in cuda/kernels. After changing it, run go generate ./cuda with
// CUDA 12.4's nvcc, and then on a GPU:
//
//	go test -c ./cuda && ./cuda.test
//	compute-sanitizer --tool memcheck ./cuda.test -test.short
//	compute-sanitizer --tool racecheck ./cuda.test -test.short
package cuda

import (
	_ "embed"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
)

// The PTX is built with CUDA 12.4, which sets the oldest driver that can load it.
//go:generate nvcc -ptx -arch=compute_70 -o kernels/gen_kernels.ptx kernels/kernels.cu

//go:embed kernels/gen_kernels.ptx
var ptx string

var (
	// ErrUnavailable means that the driver, a library or the device is missing.
	ErrUnavailable = errors.New("cuda: unavailable")
	// ErrUnsupported means that the device cannot run a node.
	ErrUnsupported = errors.New("cannot run on the GPU")
	// ErrMemory means that a job does not fit in the device's memory.
	ErrMemory = errors.New("cuda: too little device memory")
)

// Device is a GPU. Give it to [graph.Model.On]. It is safe to share between
// goroutines, whose work takes turns.
type Device struct {
	mu      sync.Mutex
	driver  *library
	id      int32
	context uintptr // 0 once closed
	module  uintptr
	kernels map[kernel]uintptr
	pool    uintptr
	// Work goes to the default stream. Time loops go to urgent, which keeps its
	// order but takes processors ahead of a Gram update.
	urgent  uintptr
	trim    *time.Timer
	algebra algebra
	// These outlast a job as long as its memory does.
	latest  *program
	staging []float64

	name       string
	memory     int // bytes
	processors int
	few, many  runner
}

// Open returns the GPU of that number, counting from 0 among those that
// CUDA_VISIBLE_DEVICES leaves.
func Open(ordinal int) (*Device, error) {
	driver, err := load("the NVIDIA driver", driverFiles)
	if err != nil {
		return nil, err
	}
	d := &Device{driver: driver, kernels: map[kernel]uintptr{}}
	s := session{Device: d}
	if s.attach(ordinal); s.err != nil {
		return nil, fmt.Errorf("%w: GPU %d: %w", ErrUnavailable, ordinal, s.err)
	}
	if err := d.do((*session).loadKernels); err != nil {
		_ = d.Close() // the first error is the one to report
		return nil, fmt.Errorf("%w: %s needs compute capability 7.0 and driver 550 or later: %w", ErrUnavailable, d.name, err)
	}
	return d, nil
}

// Name returns the card's name.
func (d *Device) Name() string { return d.name }

// Close releases the device. Models on it fail from then on; move them back
// with On(nil).
func (d *Device) Close() error {
	err := d.do((*session).detach)
	if errors.Is(err, errClosed) {
		return nil
	}
	return err
}

var errClosed = errors.New("cuda: the device is closed")

// session is a turn on the device. After a call fails the rest do nothing, so
// a sequence of calls needs one check.
type session struct {
	*Device
	err error
}

func (d *Device) do(work func(s *session)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.context == 0 {
		return errClosed
	}
	runtime.LockOSThread() // the current context belongs to a thread
	defer runtime.UnlockOSThread()
	s := session{Device: d}
	s.cu("cuCtxSetCurrent", d.context)
	work(&s)
	return s.err
}
