package factories

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Shape is what a factory needs to know of the data, as [Base] describes it.
//
// A factory takes a width in the setting that has the same key as in Base. A
// setting under another key names that one in a tag: `size:"output_size"`.
type Shape struct {
	Feedback, Driver, Output int
	// Feeds says that the outputs are the first inputs, a step later.
	Feeds bool
}

// width returns the field that a setting takes its value from, or nil.
func (s *Shape) width(setting settings.Setting) *int {
	switch cmp.Or(setting.Size, setting.Key) {
	case "feedback_size":
		return &s.Feedback
	case "driver_size":
		return &s.Driver
	case "output_size":
		return &s.Output
	}
	return nil
}

// WithShape returns the factory for data of a shape. It returns an error if the
// factory already has a different width.
func WithShape(factory Factory, shape Shape) (Factory, error) {
	var changes []Setting
	for _, s := range settings.Describe(factory) {
		if s.Key == "feed" && !shape.Feeds {
			changes = append(changes, Setting{s.Key, "false"})
		}
		width := shape.width(s)
		if width == nil {
			continue
		}
		if own, _ := strconv.Atoi(s.Value); own != 0 && own != *width {
			return nil, fmt.Errorf("%s is %d, and the data has %d; widths come from the data", s.Key, own, *width)
		}
		changes = append(changes, Setting{s.Key, strconv.Itoa(*width)})
	}
	return With(factory, changes...)
}

// WidthsOf returns the widths that a factory has been given. The others are 0.
func WidthsOf(factory Factory) (shape Shape) {
	for _, s := range settings.Describe(factory) {
		if width := shape.width(s); width != nil {
			*width, _ = strconv.Atoi(s.Value) // an unset width has no text
		}
	}
	return shape
}

// Classifies reports whether a factory's outputs are the scores of classes. A
// factory says so with a method of this name, as [Classifier] does.
func Classifies(factory Factory) bool {
	classifier, ok := factory.(interface{ Classifies() bool })
	return ok && classifier.Classifies()
}
