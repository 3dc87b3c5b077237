package settings

import (
	"reflect"
	"slices"
)

// registered returns the registry's entry from which v can be rebuilt by changing only
// settings. kind is the type of the setting that holds v.
func registered(kind reflect.Type, v reflect.Value) (entry, bool) {
	entries := slices.DeleteFunc(candidates(v), func(e entry) bool { return e.kind != canonicalType(kind) })
	if len(entries) == 0 {
		return entry{}, false
	}
	return closest(entries, v)
}

// strayFields names the fields that are not settings, in which the struct that
// v is or refers to differs from base. Settings cannot carry those.
func strayFields(v, base reflect.Value) []string {
	if v, base = indirect(v), indirect(base); v.Kind() != reflect.Struct {
		return nil
	}
	if !base.IsValid() {
		base = reflect.Zero(v.Type())
	}
	var stray []string
	for declared := range v.Type().Fields() {
		ours, theirs := v.Field(declared.Index[0]), base.Field(declared.Index[0])
		switch key := declared.Tag.Get("setting"); {
		case key == "-":
		case key == "" || !declared.IsExported():
			if !same(ours, theirs) {
				stray = append(stray, declared.Name)
			}
		case key == ",inline" && ours.Kind() == reflect.Struct:
			stray = append(stray, strayFields(ours, theirs)...)
		case key == ",inline" && !ours.IsZero(): // behind a pointer, which a file cannot make
			stray = append(stray, declared.Name)
		}
	}
	return stray
}

// same is [reflect.DeepEqual] for values that may be unexported fields, except
// that an exported function equals itself.
func same(a, b reflect.Value) bool { return comparison{}.same(a, b) }

// comparison holds the pairs of references that have been followed, so that a cycle ends.
type comparison map[reference]bool

type reference struct {
	a, b   uintptr
	length int // of a slice
	kind   reflect.Type
}

func (c comparison) same(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || canonicalType(a.Type()) != canonicalType(b.Type()) {
		return !a.IsValid() && !b.IsValid()
	}
	if kind := a.Kind(); kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map {
		pair := reference{a: a.Pointer(), b: b.Pointer(), kind: a.Type()}
		if kind != reflect.Pointer {
			pair.length = a.Len()
		}
		if a.IsNil() != b.IsNil() || kind != reflect.Pointer && a.Len() != b.Len() {
			return false
		}
		if pair.a == pair.b || c[pair] {
			return true
		}
		c[pair] = true
	}
	equal := true
	switch a.Kind() {
	case reflect.Func:
		return sameFunction(a, b)
	case reflect.Interface, reflect.Pointer:
		return c.same(a.Elem(), b.Elem())
	case reflect.Struct:
		for i := range a.NumField() {
			equal = equal && c.same(a.Field(i), b.Field(i))
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		for key, item := range a.Seq2() {
			if a.Kind() == reflect.Map {
				equal = equal && c.same(item, b.MapIndex(key))
			} else {
				equal = equal && c.same(item, b.Index(int(key.Int())))
			}
		}
	default:
		return a.Equal(b)
	}
	return equal
}

// sameFunction reports whether two functions are certainly one value. Their code
// pointers would not do, since all closures of one literal share theirs. Equal
// reflect.Values always denote one value, so this can err only by refusing to
// save, never by saving the wrong name. An unexported function cannot be read,
// and so equals nothing.
func sameFunction(a, b reflect.Value) bool {
	if a.IsNil() || b.IsNil() || !a.CanInterface() || !b.CanInterface() {
		return a.IsNil() && b.IsNil()
	}
	plain := func(f reflect.Value) reflect.Value {
		return reflect.ValueOf(f.Convert(canonicalType(f.Type())).Interface())
	}
	return plain(a) == plain(b)
}
