package settings

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/memory"
)

// Resolve returns a copy of v with its defaults filled in, or every setting
// that is out of range. It is a [Copy], and shares nothing with v.
func Resolve[T any](v T) (T, error) {
	if err := checkNotNil(reflect.ValueOf(&v).Elem()); err != nil {
		return v, err
	}
	v = Copy(v)
	err := resolve(reflect.ValueOf(&v).Elem(), "")
	return v, err
}

// IsNil reports whether a part is nil, or a nil pointer in an interface.
func IsNil(part any) bool {
	v := reflect.ValueOf(part)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// checkNotNil refuses an interface that holds a nil pointer, which looks set
// and has nothing to call.
func checkNotNil(v reflect.Value) error {
	if v.Kind() == reflect.Interface && !v.IsNil() && IsNil(v.Interface()) {
		return fmt.Errorf("is a nil %v", v.Elem().Type())
	}
	return nil
}

func resolve(v reflect.Value, prefix string) error {
	return edit(v, func(v reflect.Value) error {
		all := fields(v)
		var errs []error
		for _, f := range all {
			if err := f.defaultOrCheck(all); err != nil {
				errs = append(errs, fmt.Errorf("%s%s %w", prefix, f.key, err))
			}
			for _, p := range f.parts() {
				err := resolve(p.value, prefix+p.key+".")
				if err != nil && p.key != f.key && p.value.Kind() == reflect.Interface { // name the part, since its index says little
					err = fmt.Errorf("%w (in %s)", err, NameOf(p.value.Interface()))
				}
				errs = append(errs, err)
			}
		}
		return errors.Join(errs...)
	})
}

// defaultOrCheck gives an unset field its default, and checks a set one.
func (f field) defaultOrCheck(siblings []field) error {
	if !f.value.IsZero() {
		return f.check()
	}
	if f.tag.Get("required") != "" {
		return errors.New("is required")
	}
	replaced := slices.ContainsFunc(siblings, func(s field) bool { return s.key == f.unless && !s.value.IsZero() })
	if text := f.tag.Get("default"); text != "" && !replaced {
		if f.isGroup() {
			return f.fillGroup()
		}
		if record := f.tag.Get("record"); record != "" {
			return errors.Join(parse(f.value, text), parse(f.owner.FieldByName(record), text))
		}
		return parse(f.value, text)
	}
	return nil
}

// detach gives v its own copy of the number, list or dense matrix that it refers to.
func detach(v reflect.Value) {
	switch {
	case v.IsZero():
	case isMatrix(v.Type()):
		m, _ := reflect.TypeAssert[mat.Matrix](v)
		if own := reflect.ValueOf(copyOf(m)); own.Type().AssignableTo(v.Type()) {
			v.Set(own)
		}
	case v.Kind() == reflect.Interface:
		dereference(v)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case v.Kind() == reflect.Array:
		for i := 0; i < v.Len() && !isScalar(v.Type().Elem()); i++ {
			detach(v.Index(i))
		}
	case v.Kind() == reflect.Pointer && isScalar(v.Type().Elem()):
		own := reflect.New(v.Type().Elem())
		own.Elem().Set(v.Elem())
		v.Set(own)
	}
}

// copyOf leaves alone a matrix that is empty, sparse or too large to copy.
func copyOf(m mat.Matrix) mat.Matrix {
	if _, sparse := m.(mat.NonZeroDoer); sparse || IsNil(m) {
		return m
	}
	rows, cols := m.Dims()
	if rows < 1 || cols < 1 || memory.Check("a copy", 2*float64(rows)*float64(cols)) != nil {
		return m
	}
	if vector, ok := m.(*mat.VecDense); ok {
		return mat.VecDenseCopyOf(vector)
	}
	return mat.DenseCopyOf(m)
}

func (f field) check() error { return f.checkEach(f.value) }

func (f field) checkEach(v reflect.Value) error {
	switch v = reflect.Indirect(v); {
	case !v.IsValid():
	case v.Kind() == reflect.Interface:
		return checkNotNil(v)
	case isList(v.Type()):
		for i := range v.Len() {
			if err := f.checkEach(v.Index(i)); err != nil {
				return err
			}
		}
	case !f.allows(v):
		return fmt.Errorf("is %s; want %s", clip(format(v)), f.rangeText())
	}
	return nil
}

func (f field) allows(v reflect.Value) bool {
	var x float64
	switch {
	case v.CanInt():
		x = float64(v.Int())
	case v.CanUint():
		x = float64(v.Uint())
	case v.CanComplex():
		x = cmplx.Abs(v.Complex())
	case v.CanFloat():
		x = v.Float()
	case v.Kind() == reflect.String:
		return f.choices() == nil || slices.Contains(f.choices(), v.String())
	default:
		return true
	}
	return x >= f.bound("min", -math.MaxFloat64) && x <= f.bound("max", math.MaxFloat64) && x > f.bound("above", math.Inf(-1))
}

func (f field) bound(name string, otherwise float64) float64 {
	if x, err := strconv.ParseFloat(f.tag.Get(name), 64); err == nil {
		return x
	}
	return otherwise
}

func (f field) choices() []string {
	if text := f.tag.Get("choices"); text != "" {
		return strings.Split(text, ",")
	}
	if t := f.value.Type(); t.Kind() == reflect.Slice {
		return names(t.Elem())
	}
	return names(f.value.Type())
}

func (f field) rangeText() string {
	if choices := f.choices(); choices != nil {
		if isList(f.value.Type()) {
			return "a list, each one of " + strings.Join(choices, ", ")
		}
		return "one of " + strings.Join(choices, ", ")
	}
	var limits []string
	for _, limit := range [][2]string{{"above", "above "}, {"min", "at least "}, {"max", "at most "}} {
		if text := f.tag.Get(limit[0]); text != "" {
			limits = append(limits, limit[1]+text)
		}
	}
	return strings.TrimSpace(kindText(f.value.Type()) + " " + strings.Join(limits, " and "))
}

// defaultText is the default, spelled as format spells values.
func (f field) defaultText() string {
	v := reflect.New(f.value.Type()).Elem()
	if text := f.tag.Get("default"); text != "" && parse(v, text) != nil {
		return text
	}
	return format(v)
}
