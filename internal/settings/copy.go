package settings

import "reflect"

// Copy returns v with its own copy of every number, list, dense matrix and part
// among its settings. A pointer to a registered part becomes that part.
func Copy[T any](v T) T {
	dereference(reflect.ValueOf(&v).Elem())
	walk(reflect.ValueOf(&v).Elem(), func(reflect.Value) {})
	return v
}

// WithPart returns a copy of v in which the first setting of type I is part.
func WithPart[T, I any](v T, part I) T {
	done := false
	walk(reflect.ValueOf(&v).Elem(), func(setting reflect.Value) {
		if !done && setting.Type() == reflect.TypeFor[I]() {
			setting.Set(reflect.ValueOf(part))
			done = true
		}
	})
	return v
}

// walk copies each setting of v and of its parts, and lets visit change the copy.
func walk(v reflect.Value, visit func(reflect.Value)) {
	_ = edit(v, func(v reflect.Value) error {
		for _, f := range fields(v) {
			detach(f.value)
			visit(f.value)
			for _, p := range f.parts() {
				walk(p.value, visit)
			}
		}
		return nil
	})
}

// dereference replaces a pointer in an interface with the value that it points
// to, if that is a registered part with the same methods. Code that looks for a
// part by its type then needs only one case.
func dereference(v reflect.Value) {
	if v.Kind() != reflect.Interface || v.Elem().Kind() != reflect.Pointer || v.Elem().IsNil() {
		return
	}
	if part := v.Elem().Elem(); part.NumMethod() == v.Elem().NumMethod() && part.Type().Implements(v.Type()) && len(candidates(part)) > 0 {
		v.Set(part)
	}
}
