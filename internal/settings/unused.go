package settings

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// ErrUnused marks a setting that can have no effect. That is a mistake in a new
// model, but no reason to refuse a saved one.
var ErrUnused = errors.New("has no effect")

// Unused returns an error for the first of v's named settings that is not at its
// default. They have no effect without the thing that is needed.
func Unused(v any, needed string, keys ...string) error {
	named := slices.DeleteFunc(fields(reflect.ValueOf(v)), func(f field) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, f.key) })
	})
	for _, s := range describe(named, "") {
		if s.Changed() && slices.Contains(keys, s.Key) {
			return fmt.Errorf("%s %w without %s", s.Key, ErrUnused, needed)
		}
	}
	return nil
}
