package settings

import (
	"errors"
	"fmt"
	"slices"
)

// ErrUnused marks a setting that can have no effect. That is a mistake in a new
// model, but no reason to refuse a saved one.
var ErrUnused = errors.New("has no effect")

// Unused returns an error for the first of v's named settings that is not at its
// default. They have no effect without the thing that is needed.
func Unused(v any, needed string, keys ...string) error {
	for _, s := range Describe(v) {
		if s.Changed() && slices.Contains(keys, s.Key) {
			return fmt.Errorf("%s %w without %s", s.Key, ErrUnused, needed)
		}
	}
	return nil
}
