package simd

import "math"

// MaxNeurons is the most units that one call of StepNeurons takes.
const MaxNeurons = 64

// A rate below leastRate is rounded to 0, before it becomes a slow subnormal number.
const leastRate = 1e-100

// Neuron is the constants of a leaky integrate-and-fire unit.
type Neuron struct {
	Keep, Fade float64 // the shares of the potential and of the rate that outlast a step
	Rest       float64 // steps, after a spike
}

// StepNeurons takes units through one step under their drives, and returns a bit for
// each that spikes. Their state is four rows, stride apart: the potential, the
// rate, the arriving spikes, which it uses up, and the steps of rest to come.
func StepNeurons(state []float64, stride int, drive []float64, k *Neuron) uint64 {
	_, _ = state[3*stride+len(drive)-1], [MaxNeurons]bool{}[len(drive)-1]
	return stepNeurons(state, stride, drive, k)
}

func stepNeuronsPlain(state []float64, stride int, drive []float64, k *Neuron) (spikes uint64) {
	n := len(drive)
	v, y, arriving, rest := state[:n], state[stride:][:n], state[2*stride:][:n], state[3*stride:][:n]
	for i, d := range drive {
		if y[i] *= k.Fade; math.Abs(y[i]) < leastRate {
			y[i] = 0
		}
		if rest[i] > 0.5 {
			rest[i]--
		} else if v[i] = k.Keep*v[i] + (1-k.Keep)*d + arriving[i]; v[i] >= 1 {
			v[i], y[i], rest[i], spikes = 0, y[i]+1-k.Fade, k.Rest, spikes|1<<i
		}
	}
	clear(arriving)
	return spikes
}
