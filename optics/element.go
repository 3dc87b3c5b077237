package optics

import (
	"errors"
	"fmt"

	"github.com/tphakala/simd/c128"

	"github.com/tarn-rc/tarn/internal/settings"
)

func init() { Register("sequence", Sequence{}) }

// Element is the settings of something that light passes through: a plain
// struct, with tags like a node's.
type Element interface {
	// Prepare computes, once, all that depends only on the grid. Its receiver
	// already has its defaults filled in and its ranges checked; see [Build].
	Prepare(g Grid, random Random) (Operator, error)
}

// Operator is a prepared element, and is safe to share. Each call returns a
// kernel with scratch of its own, for one goroutine.
type Operator func() Kernel

// Kernel changes a field on its grid in place. It remembers nothing of the
// field, and should not allocate.
type Kernel func(field []complex128)

// Random gives numbers that are uniform in [0, 1), as a *rand.Rand does. A model
// file keeps the numbers that its elements drew.
type Random interface{ Float64() float64 }

// Register makes an element available by name, to specs and model files.
func Register(name string, element Element) { settings.Register(name, element) }

var errMissing = errors.New("is nil")

// Build checks a grid and an element, and prepares the element. random may be
// nil if nothing is drawn.
func Build(element Element, g Grid, random Random) (operator Operator, err error) {
	if err := g.Check(); err != nil {
		return nil, err
	}
	err = withResolved(element, func(element Element) (err error) {
		if operator, err = element.Prepare(g, random); err == nil && operator == nil {
			return errors.New("its Prepare returned no operator")
		}
		return err
	})
	return operator, err
}

// Screen returns the operator of a thin element, which multiplies each point of
// a field by its transmission.
func Screen(transmission []complex128) (Operator, error) {
	kernel := func(field []complex128) { c128.Mul(field, field, transmission) }
	return func() Kernel { return kernel }, checkFinite("the transmission", transmission)
}

// Sequence is some elements, one after another.
type Sequence struct {
	Elements []Element `setting:"elements" help:"in the order that light meets them"`
}

// Prepare implements [Element].
func (s Sequence) Prepare(g Grid, random Random) (Operator, error) {
	operator, err := chain("elements.", s.Elements, g, random)
	if err != nil {
		return nil, err
	}
	return operator, checkStrict(g, s.Elements)
}

// chain prepares a list. An error gives the element's place after the prefix.
func chain(prefix string, elements []Element, g Grid, random Random) (Operator, error) {
	operators, errs := make([]Operator, len(elements)), make([]error, len(elements))
	for i, element := range elements {
		if operators[i], errs[i] = Build(element, g, random); errs[i] != nil {
			errs[i] = fmt.Errorf("%s%d: %w", prefix, i, errs[i])
		}
	}
	return func() Kernel {
		kernels := make([]Kernel, len(operators))
		for i, operator := range operators {
			kernels[i] = operator()
		}
		return func(field []complex128) {
			for _, kernel := range kernels {
				kernel(field)
			}
		}
	}, errors.Join(errs...)
}
