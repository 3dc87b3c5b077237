package settings

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/mat"
)

// longList is the most numbers that a list holds as text. A longer one is stored as an
// array.
const longList = 256

// Encode returns a tree of every setting of a part, set or not. It hands matrices to
// store, which returns the name to find each by. The error lists whatever
// [Decode] could not rebuild, and the tree then holds the rest.
func Encode[I any](part I, store func(key string, m mat.Matrix) string) (Tree, error) {
	e := encoder{store: store}
	tree := e.value(reflect.ValueOf(&part).Elem(), "")
	return tree, errors.Join(e.errs...)
}

type encoder struct {
	store func(key string, m mat.Matrix) string
	errs  []error
}

func (e *encoder) fail(key, format string, args ...any) {
	if key != "" {
		format, args = "%s: "+format, append([]any{key}, args...)
	}
	e.errs = append(e.errs, fmt.Errorf(format, args...))
}

func (e *encoder) value(v reflect.Value, key string) Tree {
	switch t := v.Type(); {
	case isScalar(t):
		return e.scalar(v, key)
	case v.IsZero() && t.Kind() != reflect.Struct && t.Kind() != reflect.Array, !indirect(v).IsValid():
		return Tree{}
	case isMatrix(t):
		m, _ := reflect.TypeAssert[mat.Matrix](v)
		return e.array(m, key)
	case t.ConvertibleTo(numbersType) && v.Len() > longList:
		numbers, _ := reflect.TypeAssert[[]float64](v.Convert(numbersType))
		return e.array(mat.NewVecDense(len(numbers), numbers), key)
	case isList(t):
		list := Tree{Shape: List}
		for i := range v.Len() {
			list.Items = append(list.Items, e.value(v.Index(i), join(key, strconv.Itoa(i))))
		}
		return list
	case isScalarMap(t):
		table := Tree{Shape: Map}
		for name, value := range v.Seq2() {
			table.Items = append(table.Items, keyed(e.scalar(name, key).Text, e.scalar(value, key)))
		}
		slices.SortFunc(table.Items, func(a, b Tree) int { return cmp.Compare(a.Key, b.Key) })
		return table
	case t.Kind() == reflect.Pointer:
		return e.value(v.Elem(), key)
	case t.Kind() == reflect.Interface:
		return e.part(t, v.Elem(), key)
	case t.Kind() == reflect.Func:
		return e.part(t, v, key)
	case t.Kind() == reflect.Struct:
		if stray := strayFields(v, reflect.Zero(t)); stray != nil {
			e.fail(key, strayText, t, strings.Join(stray, ", "))
		}
		return Tree{Shape: Map, Items: e.fields(v, key)}
	default:
		e.fail(key, "a %v cannot be saved", t)
		return Tree{}
	}
}

const strayText = "%v would lose its field %s; export it with a `setting:\"name\"` tag, or tag it `setting:\"-\"` to leave it out"

func (e *encoder) scalar(v reflect.Value, key string) Tree {
	t := Tree{Shape: Literal}
	switch {
	case v.Kind() == reflect.Bool:
		t.Text = strconv.FormatBool(v.Bool())
	case v.CanInt():
		t.Text = strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		t.Text = strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		t.Text = strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
		if v.Float()-v.Float() != 0 {
			t.Shape = String // JSON has no such numbers
		}
	case v.CanComplex():
		t.Shape, t.Text = String, strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits())
	default:
		if t.Shape, t.Text = String, v.String(); !utf8.ValidString(t.Text) {
			e.fail(key, "%q is not UTF-8", t.Text)
		}
	}
	return t
}

func (e *encoder) array(m mat.Matrix, key string) Tree {
	return Tree{Shape: Map, Items: []Tree{{Shape: String, Key: arrayKey, Text: e.store(key, m)}}}
}

// part encodes v, which a setting of that interface or function type holds.
func (e *encoder) part(kind reflect.Type, v reflect.Value, key string) Tree {
	found, ok := registered(kind, v)
	isStruct := indirect(v).Kind() == reflect.Struct
	switch {
	case ok:
	case isStruct && found.name != "":
		e.fail(key, strayText+", or name this value with modelfile.Register[%v]", v.Type(), strings.Join(strayFields(v, found.part), ", "), kind)
	case isStruct:
		e.fail(key, "%v is not registered; call modelfile.Register[%v](\"a_name\", %s{}) before saving and loading",
			v.Type(), kind, strings.Replace(v.Type().String(), "*", "&", 1))
	default:
		e.fail(key, "this %v is not registered; call modelfile.Register[%v](\"a_name\", it) before saving and loading", v.Type(), kind)
	}
	if !ok {
		found.name = v.Type().String()
	}
	if slices.Contains(keys(fields(v)), TypeKey) {
		e.fail(key, "%v has a setting called %q, which files reserve; rename it", v.Type(), TypeKey)
	}
	return Tree{Shape: Map, Items: append([]Tree{{Shape: String, Key: TypeKey, Text: found.name}}, e.fields(v, key)...)}
}

func (e *encoder) fields(v reflect.Value, key string) []Tree {
	var items []Tree
	all := fields(v)
	for i, f := range all {
		if slices.Contains(keys(all[:i]), f.key) {
			e.fail(key, "%v has two settings called %q", v.Type(), f.key)
		}
		items = append(items, keyed(f.key, e.value(f.value, join(key, f.key))))
	}
	return items
}

func keyed(key string, t Tree) Tree {
	t.Key = key
	return t
}

func join(parent, key string) string {
	if parent == "" {
		return key
	}
	return parent + "." + key
}

var (
	numbersType = reflect.TypeFor[[]float64]()
	denseType   = reflect.TypeFor[*mat.Dense]()
	vectorType  = reflect.TypeFor[*mat.VecDense]()
)

// isMatrix reports whether a setting of type t holds a matrix that files can give back.
func isMatrix(t reflect.Type) bool {
	return t == reflect.TypeFor[mat.Matrix]() || t == reflect.TypeFor[mat.Vector]() || t == denseType || t == vectorType
}

func isScalarMap(t reflect.Type) bool {
	return t.Kind() == reflect.Map && isScalar(t.Key()) && isScalar(t.Elem())
}
