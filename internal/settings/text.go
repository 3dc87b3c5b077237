package settings

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// Set returns a copy of v in which the setting key has the value that text
// spells. Lists are separated by commas, and a part is chosen by its name.
func Set[T any](v T, key, text string) (T, error) {
	found, err := set(reflect.ValueOf(&v).Elem(), key, text)
	if !found {
		resolved, _ := Resolve(v) // the default parts have keys too
		var keys []string
		for _, s := range Describe(resolved) {
			keys = append(keys, s.Key)
		}
		return v, Unknown("setting", key, keys)
	}
	if err != nil {
		return v, fmt.Errorf("%s %w", key, err)
	}
	return v, nil
}

func set(v reflect.Value, key, text string) (found bool, err error) {
	err = edit(v, func(v reflect.Value) (err error) {
		for _, f := range fields(v) {
			if f.key == key {
				found = true
				if err := parse(f.value, text); err != nil {
					return fmt.Errorf("is %q; want %s", clip(text), f.rangeText())
				}
				return f.check()
			}
			if !strings.HasPrefix(key, f.key+".") {
				continue
			}
			if f.value.IsZero() {
				_ = f.defaultOrCheck(nil) // without a default there is no such key
			}
			detach(f.value)
			for _, p := range f.parts() {
				if rest, ok := strings.CutPrefix(key, p.key+"."); ok {
					found, err = set(p.value, rest, text)
				}
			}
		}
		return err
	})
	return found, err
}

var errNoText = errors.New("cannot be given as text")

func parse(v reflect.Value, text string) error {
	text = strings.TrimSpace(text)
	switch {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return parse(v.Elem(), text)
	case isList(v.Type()):
		items := strings.Split(text, ",")
		if !resize(v, len(items)) {
			return errNoText
		}
		for i, item := range items {
			if err := parse(v.Index(i), item); err != nil {
				return err
			}
		}
	case v.Kind() == reflect.Interface || v.Kind() == reflect.Func:
		part, ok := lookup(v.Type(), text)
		if !ok {
			return errNoText
		}
		if v.IsNil() || NameOf(v.Interface()) != text { // naming the part again keeps its settings
			v.Set(part.Convert(v.Type()))
		}
	default:
		return parseScalar(v, text)
	}
	return nil
}

func parseScalar(v reflect.Value, text string) error {
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
		return nil
	case v.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(text)
		v.SetBool(b)
		return err
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		return err
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
		return err
	case v.CanFloat():
		x, err := strconv.ParseFloat(text, v.Type().Bits())
		v.SetFloat(x)
		return err
	case v.CanComplex():
		z, err := strconv.ParseComplex(text, v.Type().Bits())
		v.SetComplex(z)
		return err
	default:
		return errNoText
	}
}

// resize gives a slice n new elements, and reports whether v now has that many.
func resize(v reflect.Value, n int) bool {
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), n, n))
	}
	return v.Len() == n
}

func format(v reflect.Value) string {
	if isScalar(v.Type()) {
		return fmt.Sprint(v.Interface())
	}
	if v.IsZero() && v.Kind() != reflect.Struct && v.Kind() != reflect.Array {
		return ""
	}
	if m, ok := v.Interface().(mat.Matrix); ok {
		if IsNil(m) {
			return ""
		}
		rows, cols := m.Dims()
		return fmt.Sprintf("%d×%d matrix", rows, cols)
	}
	switch v.Kind() {
	case reflect.Pointer:
		return format(v.Elem())
	case reflect.Slice, reflect.Array:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = format(v.Index(i))
		}
		return strings.Join(items, ",")
	case reflect.Func:
		if e, ok := registered(v.Type(), v); ok {
			return e.name
		}
		return "function"
	default:
		return NameOf(v.Interface())
	}
}

func isScalar(t reflect.Type) bool {
	return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

func isList(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Array }

func kindText(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case isMatrix(t):
		return "a matrix"
	case t.Kind() == reflect.Pointer:
		return kindText(t.Elem())
	case t.Kind() == reflect.Slice:
		return "a list, each " + kindText(t.Elem())
	case t.Kind() == reflect.Array:
		return fmt.Sprintf("a list of %d, each %s", t.Len(), kindText(t.Elem()))
	case t.Kind() == reflect.Bool:
		return "true or false"
	case zero.CanInt() || zero.CanUint():
		return "a whole number"
	case zero.CanFloat():
		return "a finite number"
	case zero.CanComplex():
		return "a complex number"
	case t.Kind() == reflect.String:
		return "text"
	case hasSettings(zero):
		return "a group of settings"
	default:
		return "a Go value of type " + t.String()
	}
}
