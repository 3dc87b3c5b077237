package settings

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/memory"
)

// Decode returns the part that [Encode] wrote, with its matrices from fetch.
// A setting that the tree lacks is newer than the tree, and keeps its default.
// No default may fill a setting that the tree has.
func Decode[I any](tree Tree, fetch func(name string) (mat.Matrix, error)) (I, error) {
	return decode[I](tree, &decoder{fetch: fetch})
}

// Read returns the part that a person wrote, with its ranges checked. Beyond
// what [Decode] reads, it takes text as [Set] does, dotted keys, and a mapping
// without a type for the default part. Matrices are lists of rows. The error
// joins a [*LineError] for each mistake.
// callersKeys are those that the caller took out of the tree, to be suggested too.
func Read[I any](tree Tree, callersKeys ...string) (I, error) {
	return decode[I](tree, &decoder{handwritten: true, callersKeys: callersKeys})
}

func decode[I any](tree Tree, d *decoder) (part I, err error) {
	d.value(field{value: reflect.ValueOf(&part).Elem()}, tree)
	return part, errors.Join(d.errs...)
}

// maxErrors is the most mistakes that one part reports.
const maxErrors = 10

type decoder struct {
	fetch       func(name string) (mat.Matrix, error)
	handwritten bool
	callersKeys []string
	errs        []error
}

func (d *decoder) fail(err error) {
	if len(d.errs) < maxErrors {
		d.errs = append(d.errs, err)
	}
}

func (d *decoder) mismatch(f field, t Tree) {
	d.fail(t.Errorf("%s is %v; want %s", cmp.Or(f.key, TypeKey), t, f.rangeText()))
}

// at returns the field for a value inside f, which has the same range.
func (f field) at(key string, v reflect.Value) field {
	f.key, f.value = key, v
	return f
}

// value sets f, whose key is its whole dotted path.
func (d *decoder) value(f field, t Tree) {
	v := f.value
	switch kind := v.Kind(); {
	case t.Shape == Null:
		v.SetZero()
	case isMatrix(v.Type()), v.Type().ConvertibleTo(numbersType) && t.Shape == Map:
		d.matrix(f, t)
	case kind == reflect.Interface || kind == reflect.Func:
		d.part(f, t)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.value(f.at(f.key, v.Elem()), t)
	case kind == reflect.Struct && t.Shape == Map:
		v.SetZero()
		if d.handwritten {
			_ = f.defaultOrCheck(nil) // the keys that are left out keep the group's default
		}
		d.fields(v, f.key, t.Items)
	case isList(v.Type()) && t.Shape == List && resize(v, len(t.Items)):
		for i, item := range t.Items {
			d.element(f.at(join(f.key, strconv.Itoa(i)), v.Index(i)), item)
		}
	case isScalarMap(v.Type()) && t.Shape == Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, item := range t.Items {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			d.value(field{key: f.key, value: key}, Tree{Shape: String, Text: item.Key, Line: item.Line})
			d.element(f.at(join(f.key, item.Key), value), item)
			v.SetMapIndex(key, value)
		}
	case t.IsScalar() && isScalar(v.Type()) && parseScalar(v, t.Text) == nil:
	case t.IsScalar() && isList(v.Type()) && d.handwritten && parse(v, t.Text) == nil:
	default:
		d.mismatch(f, t)
	}
}

// element sets a member of a list, where an empty item must not pass for zero.
func (d *decoder) element(f field, t Tree) {
	if t.Shape == Null && (d.handwritten || isScalar(f.value.Type())) {
		d.mismatch(f, t)
		return
	}
	d.value(f, t)
}

func (d *decoder) part(f field, t Tree) {
	name, rest := t, Tree{}
	if t.Shape == Map {
		name, rest = t.Take(TypeKey)
	}
	if name.Shape == Null && d.handwritten && f.tag.Get("default") != "" {
		name.Shape, name.Text = String, f.tag.Get("default")
	}
	if !name.IsScalar() {
		d.mismatch(f.at(join(f.key, TypeKey), f.value), name)
		return
	}
	kind := f.value.Type()
	part, ok := lookup(kind, name.Text)
	if !ok {
		err := Unknown(cmp.Or(f.key, "node type"), name.Text, names(kind))
		if d.handwritten {
			d.fail(name.Errorf("%w", err))
		} else {
			d.fail(name.Errorf("%w (if it is your own, call modelfile.Register[%v] before loading)", err, kind))
		}
		return
	}
	f.value.Set(part.Convert(kind))
	_ = edit(f.value, func(v reflect.Value) error {
		d.fields(v, f.key, rest.Items)
		return nil
	})
}

// fields sets the settings of the struct v.
func (d *decoder) fields(v reflect.Value, prefix string, items []Tree) {
	all := fields(v)
	known := keys(all)
	var given, dotted []Tree
	for _, item := range items {
		i := slices.Index(known, item.Key)
		switch head, _, _ := strings.Cut(item.Key, "."); {
		case i < 0 && d.handwritten && item.IsScalar() && slices.Contains(known, head):
			dotted = append(dotted, item)
		case i < 0 && prefix == "":
			d.fail(item.Errorf("%w", Unknown("setting", item.Key, slices.Concat(known, d.callersKeys))))
		case i < 0:
			d.fail(item.Errorf("%w", Unknown(prefix+" setting", item.Key, known)))
		case slices.ContainsFunc(given, func(other Tree) bool { return other.Key == item.Key }):
			d.fail(item.Errorf("%s is given twice", join(prefix, item.Key)))
		default:
			given = append(given, item)
			d.setting(all[i].at(join(prefix, item.Key), all[i].value), item)
		}
	}
	for _, item := range dotted {
		changed, err := Set(v.Interface(), item.Key, item.Text)
		v.Set(reflect.ValueOf(changed))
		if err != nil {
			d.fail(item.Errorf("%w", err))
		}
	}
	for _, item := range given {
		f := all[slices.Index(known, item.Key)]
		if !d.handwritten && len(d.errs) == 0 && f.value.IsZero() && f.defaultOrCheck(all) == nil && !f.value.IsZero() {
			d.fail(item.Errorf("%s is %v; want %s", join(prefix, item.Key), item, f.rangeText()))
		}
	}
}

func (d *decoder) setting(f field, t Tree) {
	before := len(d.errs)
	d.value(f, t)
	if d.handwritten && t.Shape != Null && len(d.errs) == before {
		if err := f.check(); err != nil {
			d.fail(t.Errorf("%s %w", f.key, err))
		}
	}
}

// matrix sets a matrix, a vector or a long list of numbers.
func (d *decoder) matrix(f field, t Tree) {
	m := d.readMatrix(f, t)
	if m == nil {
		return
	}
	kind := f.value.Type()
	if reflect.TypeOf(m).AssignableTo(kind) {
		f.value.Set(reflect.ValueOf(m))
		return
	}
	rows, cols := m.Dims()
	switch err := memory.Check(f.key, float64(rows)*float64(cols)); {
	case err != nil:
		d.fail(t.Errorf("%w", err))
	case rows == 0 && kind == vectorType:
		f.value.Set(reflect.ValueOf(&mat.VecDense{}))
	case rows > 0 && kind == denseType:
		f.value.Set(reflect.ValueOf(mat.DenseCopyOf(m)))
	case rows == 0 || cols != 1:
		d.fail(t.Errorf("%s is %d×%d; want one column", f.key, rows, cols))
	case kind.Kind() == reflect.Slice:
		f.value.Set(reflect.ValueOf(mat.Col(nil, 0, m)).Convert(kind))
	default:
		f.value.Set(reflect.ValueOf(mat.NewVecDense(rows, mat.Col(nil, 0, m))))
	}
}

// readMatrix returns nil after a mistake.
func (d *decoder) readMatrix(f field, t Tree) mat.Matrix {
	if name, rest := t.Take(arrayKey); !d.handwritten && name.Shape == String && len(rest.Items) == 0 {
		m, err := d.fetch(name.Text)
		if err != nil {
			d.fail(t.Errorf("%s: %w", f.key, err))
			return nil
		}
		return m
	}
	if t.Shape != List || len(t.Items) == 0 {
		d.mismatch(f, t)
		return nil
	}
	var values []float64
	cols := 0
	for i, item := range t.Items {
		if item.Shape != List { // a flat list is a column
			item = Tree{Shape: List, Items: []Tree{item}, Line: item.Line}
		}
		if cols = cmp.Or(cols, len(item.Items), 1); len(item.Items) != cols {
			d.fail(item.Errorf("%s has %d numbers in row %d; want %d", f.key, len(item.Items), i, cols))
			return nil
		}
		var row []float64
		d.setting(field{key: join(f.key, strconv.Itoa(i)), value: reflect.ValueOf(&row).Elem()}, item)
		values = append(values, row...)
	}
	return mat.NewDense(len(t.Items), cols, values)
}
