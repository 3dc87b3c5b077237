package settings

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
)

// registry holds the parts and functions that settings can name.
var registry = struct {
	sync.RWMutex
	parts  map[reflect.Type]map[string]reflect.Value // by the type of the setting
	byType map[reflect.Type][]entry                  // by the part's own type, oldest first
}{parts: map[reflect.Type]map[string]reflect.Value{}, byType: map[reflect.Type][]entry{}}

type entry struct {
	kind reflect.Type
	name string
	part reflect.Value
}

// Register makes part available by name wherever a setting has the interface or
// function type I. One type may have several names, for values that differ in
// fields that are not settings. It panics if the name is taken, which is a
// mistake in the program.
func Register[I any](name string, part I) {
	registry.Lock()
	defer registry.Unlock()
	kind, value := canonicalType(reflect.TypeFor[I]()), reflect.ValueOf(part)
	if registry.parts[kind] == nil {
		registry.parts[kind] = map[string]reflect.Value{}
	}
	if _, taken := registry.parts[kind][name]; taken {
		panic(fmt.Sprintf("tarn: %v %q is registered twice", kind, name))
	}
	registry.parts[kind][name] = value
	own := canonicalType(value.Type())
	registry.byType[own] = append(registry.byType[own], entry{kind, name, value})
}

// canonicalType returns one type for all function types with the same signature, and any other
// type as it is.
func canonicalType(t reflect.Type) reflect.Type {
	if t.Kind() != reflect.Func {
		return t
	}
	return reflect.FuncOf(slices.Collect(t.Ins()), slices.Collect(t.Outs()), t.IsVariadic())
}

// New returns the registered implementation of I with that name.
func New[I any](name string) (I, error) {
	kind := reflect.TypeFor[I]()
	part, ok := lookup(kind, name)
	if !ok {
		var none I
		return none, Unknown(strings.ToLower(kind.Name()), name, names(kind))
	}
	implementation, _ := reflect.TypeAssert[I](part)
	return implementation, nil
}

// Names lists the registered implementations of I in alphabetical order.
func Names[I any]() []string { return names(reflect.TypeFor[I]()) }

// NameOf returns the registered name of part, or else the Go name of its type.
func NameOf(part any) string {
	if entries := candidates(reflect.ValueOf(part)); len(entries) > 0 {
		if e, ok := closest(entries, reflect.ValueOf(part)); ok || len(entries) == 1 && hasSettings(e.part) {
			return e.name
		}
	}
	return fmt.Sprintf("%T", part)
}

// candidates lists what is registered with the type of v, or of what it points to.
func candidates(v reflect.Value) []entry {
	if !v.IsValid() {
		return nil
	}
	registry.RLock()
	defer registry.RUnlock()
	entries := slices.Clone(registry.byType[canonicalType(v.Type())])
	if v.Kind() == reflect.Pointer {
		entries = append(entries, registry.byType[v.Type().Elem()]...)
	}
	return entries
}

// closest returns the entry that is v, or else the first that differs from v
// only in its settings. If there is none, it returns the first and false.
func closest(entries []entry, v reflect.Value) (entry, bool) {
	if i := slices.IndexFunc(entries, func(e entry) bool { return same(e.part, v) }); i >= 0 {
		return entries[i], true
	}
	i := slices.IndexFunc(entries, func(e entry) bool {
		return reflect.Indirect(v).Kind() == reflect.Struct && len(strayFields(v, e.part)) == 0
	})
	return entries[max(i, 0)], i >= 0
}

func lookup(kind reflect.Type, name string) (reflect.Value, bool) {
	registry.RLock()
	defer registry.RUnlock()
	part, ok := registry.parts[canonicalType(kind)][name]
	return part, ok
}

func names(kind reflect.Type) []string {
	registry.RLock()
	defer registry.RUnlock()
	return slices.Sorted(maps.Keys(registry.parts[canonicalType(kind)]))
}

// ErrUnknown is in every error of [Unknown].
var ErrUnknown = errors.New("unknown")

// Unknown is the error for a name that is not among the known ones. It
// suggests the nearest, or lists them all when none is near.
func Unknown(what, name string, known []string) error {
	name = clip(name)
	if len(known) == 0 {
		return fmt.Errorf("%w %s %q; there are none", ErrUnknown, what, name)
	}
	distance := func(s string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(clip(s)))
	}
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(name)/2) {
		return fmt.Errorf("%w %s %q; did you mean %q?", ErrUnknown, what, name, nearest)
	}
	return fmt.Errorf("%w %s %q; choose from %s", ErrUnknown, what, name, strings.Join(known, ", "))
}

// clip shortens a user's text for a message.
func clip(text string) string { return fmt.Sprintf("%.100s", text) }
