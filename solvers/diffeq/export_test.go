package diffeq

// ConstantESDIRK4 is ESDIRK4 with its stages solved to rounding and its error
// estimate off, so that it keeps to one step.
type ConstantESDIRK4 Fixed

func (s ConstantESDIRK4) method() method {
	blind := esdirk4
	blind.e = make([]float64, len(blind.e))
	return method{tableau: &blind, step: s.Step, tolerance: tolerance{rel: 1e-13, given: new(1e-13)}}
}
