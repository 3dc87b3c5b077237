package optics

import (
	"errors"
	"slices"

	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Loop feeds frames of light back through a delay line:
//
//	out[i] = Forward(InputGain·in[i] + FeedbackGain·Feedback(out[i - Delay]))
//
// The second term is absent while i < Delay. A list that is empty, but not nil,
// leaves the light as it is. The default Forward makes speckle and saturates it,
// which bounds the output and so steadies a forecast.
type Loop struct {
	Forward      []Element `setting:"forward" default:"phase_mask,free_space,saturable" help:"the elements between the input and the output"`
	Feedback     []Element `setting:"feedback" default:"phase_mask" help:"the elements on the way back"`
	InputGain    *float64  `setting:"input_gain" default:"1" show:"true" help:"factor on the input's field"`
	FeedbackGain *float64  `setting:"feedback_gain" default:"0.8" show:"true" help:"factor on the field that comes back; larger remembers longer"`
	Delay        *int      `setting:"delay" default:"1" min:"1" show:"true" help:"frames that the light takes to come back"`
}

// Cavity is a prepared [Loop]. It is safe to share.
type Cavity struct {
	forward, feedback       Operator
	inputGain, feedbackGain float64
	delay, pixels           int
}

// Build checks the loop and prepares its elements. random may be nil if nothing
// is drawn.
func (l Loop) Build(g Grid, random Random) (*Cavity, error) {
	l, err := settings.Resolve(l)
	if err = errors.Join(g.Check(), err); err != nil {
		return nil, err
	}
	// A model keeps a fresh line, and each sequence a copy or two.
	if err := memory.Check("the delay line", 3*2*float64(*l.Delay)*float64(g.Pixels())); err != nil {
		return nil, err
	}
	forward, badForward := chain("forward.", l.Forward, g, random)
	feedback, badFeedback := chain("feedback.", l.Feedback, g, random)
	if err := errors.Join(badForward, badFeedback); err != nil {
		return nil, err
	}
	if err := checkStrict(g, slices.Concat(l.Forward, l.Feedback)); err != nil {
		return nil, err
	}
	return &Cavity{forward, feedback, *l.InputGain, *l.FeedbackGain, *l.Delay, g.Pixels()}, nil
}

// Line is a sequence's memory: its last Delay outputs, with frame i in slot
// i mod Delay.
type Line []complex128

// NewLine returns an empty line.
func (c *Cavity) NewLine() Line { return make(Line, c.delay*c.pixels) }

// Slot returns a frame's place in a line.
func (c *Cavity) Slot(frame int64) int { return int(uint64(frame) % uint64(c.delay)) }

// Output returns the output of a frame, which lasts until Delay frames later.
func (c *Cavity) Output(line Line, frame int64) []complex128 {
	return line[c.Slot(frame)*c.pixels:][:c.pixels]
}

// Stepper returns a function, for one goroutine, that takes in the frame of
// that number and returns its [Cavity.Output]. Frames in different slots do not
// depend on each other, so several steppers may share a line.
func (c *Cavity) Stepper() func(line Line, frame int64, in []complex128) []complex128 {
	forward, feedback := c.forward(), c.feedback()
	return func(line Line, frame int64, in []complex128) []complex128 {
		out := c.Output(line, frame)
		parts := linalg.Parts(out)
		if frame < int64(c.delay) {
			clear(out)
		} else {
			feedback(out)
			f64.Scale(parts, parts, c.feedbackGain)
		}
		f64.AddScaled(parts, c.inputGain, linalg.Parts(in))
		forward(out)
		return out
	}
}
