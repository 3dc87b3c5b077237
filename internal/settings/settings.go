// Package settings reads the struct tags that describe a type's settings. The
// one description serves validation, defaults, settings by name, listings,
// diagrams and model files.
//
//	setting:"key"      the name in snake case; fields without it are not settings
//	setting:",inline"  the fields of this struct count as the parent's
//	setting:"-"        not a setting, and model files may leave it out
//	rename:"a=b,c=d"   on an inlined struct: what its keys are called here; "-" hides one
//	defaults:"a=1"     on an inlined struct: other defaults, by its own keys
//	default:"0.9"      what a nil pointer or a zero value stands for
//	unless:"key"       the default does not apply when that setting is given
//	needs:"a b=x|y"    it has an effect only if a is on and b is x or y; also !a and b!=x. See [Inactive]
//	record:"Field"     the field that gets a copy of the default, when it is filled in
//	size:"output_size" in a factory: the width of the data that this setting takes
//	required:"true"    there is no default
//	min, max, above    the range: min <= v <= max, and above < v
//	choices:"a,b"      the legal values of a string
//	show:"true"        diagrams show it even at its default
//	help:"..."         one line for listings
//
// A number or a switch with a default is a pointer unless zero is illegal for
// it. A field of interface type holds a part, such as a topology, whose own
// settings have dotted keys: "topology.connections". A field of function
// type holds a function, which text and files give by its registered name.
package settings

import (
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// Setting describes one setting and its current value.
type Setting struct {
	Key      string
	Value    string // empty when unset
	Default  string
	Range    string // the legal values, in words
	Help     string
	Size     string // the size tag
	Required bool
	Show     bool
	Unset    bool // there is no default, and Value is a zero that is not legal
}

// Changed reports whether the setting has a value other than its default.
func (s Setting) Changed() bool { return s.Value != "" && s.Value != s.Default }

// Describe lists the settings of v in declaration order, each part followed
// by its own settings.
func Describe(v any) []Setting { return describe(reflect.ValueOf(v), "") }

func describe(v reflect.Value, prefix string) []Setting {
	var list []Setting
	for _, f := range fields(v) {
		if f.isGroup() {
			list = append(list, f.describeGroup(prefix)...)
			continue
		}
		list = append(list, Setting{
			Key:      prefix + f.key,
			Value:    format(f.value),
			Default:  f.defaultText(),
			Range:    f.rangeText(),
			Help:     f.tag.Get("help"),
			Size:     f.tag.Get("size"),
			Required: f.tag.Get("required") != "",
			Show:     f.tag.Get("show") != "",
			Unset:    f.value.IsZero() && f.tag.Get("default") == "" && f.check() != nil,
		})
		for _, p := range f.parts() {
			list = append(list, describe(p.value, prefix+p.key+".")...)
		}
	}
	return list
}

// field is one tagged struct field.
type field struct {
	key    string
	unless string
	needs  []condition
	tag    reflect.StructTag
	value  reflect.Value
	owner  reflect.Value // the struct that declares it
}

// fields lists the settings of the struct that v is or refers to.
func fields(v reflect.Value) []field {
	if v = indirect(v); v.Kind() != reflect.Struct {
		return nil
	}
	all := declared(v.Type())
	list := make([]field, 0, len(all))
	for _, d := range all {
		d.value, d.owner = v.Field(d.index), v
		if d.key != ",inline" {
			list = append(list, d.field)
			continue
		}
		for _, f := range fields(d.value) {
			if text, ok := lookupPair(d.tag.Get("defaults"), f.key); ok {
				f.tag = reflect.StructTag("default:"+strconv.Quote(text)+" ") + f.tag // the first one counts
			}
			f.needs = inlinedNeeds(d, f.needs)
			if f.key, f.unless = rename(d.tag, f.key), rename(d.tag, f.unless); f.key != "-" {
				list = append(list, f)
			}
		}
	}
	return list
}

// declaration is a field of a type, which has no value.
type declaration struct {
	field
	index int
}

// declarations remembers the answers of declared, since tags are slow to read.
var declarations sync.Map

// declared lists the fields of a struct type that are settings or inlined.
func declared(t reflect.Type) []declaration {
	known, _ := declarations.Load(t)
	list, ok := known.([]declaration)
	if ok {
		return list
	}
	for f := range t.Fields() {
		if key := f.Tag.Get("setting"); key != "" && key != "-" && f.IsExported() {
			list = append(list, declaration{field{key: key, unless: f.Tag.Get("unless"), needs: parseNeeds(f.Tag.Get("needs")), tag: f.Tag}, f.Index[0]})
		}
	}
	declarations.Store(t, list)
	return list
}

// indirect follows interfaces and pointers. The result is invalid if one is nil.
func indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	return v
}

func keys(all []field) []string {
	list := make([]string, len(all))
	for i, f := range all {
		list[i] = f.key
	}
	return list
}

func rename(tag reflect.StructTag, key string) string {
	if to, ok := lookupPair(tag.Get("rename"), key); ok {
		return to
	}
	return key
}

// lookupPair looks a key up in a list such as "a=b,c=d".
func lookupPair(list, key string) (value string, found bool) {
	for pair := range strings.SplitSeq(list, ",") {
		if from, to, _ := strings.Cut(pair, "="); from == key {
			return to, true
		}
	}
	return "", false
}

// parts lists the values inside f that have settings of their own: the field
// itself, or each element of a list under its index.
func (f field) parts() []field {
	if hasSettings(f.value) {
		return []field{f}
	}
	if !isList(f.value.Type()) || isScalar(f.value.Type().Elem()) {
		return nil
	}
	var list []field
	for i := range f.value.Len() {
		list = append(list, field{key: f.key + "." + strconv.Itoa(i), value: f.value.Index(i)}.parts()...)
	}
	return list
}

func hasSettings(v reflect.Value) bool { return len(fields(v)) > 0 }

// copyInlined gives a struct its own copy of the structs that it inlines by pointer.
func copyInlined(v reflect.Value) {
	if v.Kind() != reflect.Struct {
		return
	}
	for _, d := range declared(v.Type()) {
		if d.key == ",inline" {
			_ = edit(v.Field(d.index), func(reflect.Value) error { return nil })
		}
	}
}

// edit replaces the struct that the addressable v is or refers to with a copy
// that change has altered, so that no caller's value is ever written to.
func edit(v reflect.Value, change func(reflect.Value) error) error {
	if v.Kind() != reflect.Interface && v.Kind() != reflect.Pointer {
		copyInlined(v)
		return change(v)
	}
	if !hasSettings(v) {
		return change(v)
	}
	inner := reflect.New(v.Elem().Type())
	inner.Elem().Set(v.Elem())
	err := edit(inner.Elem(), change)
	if v.Kind() == reflect.Pointer {
		v.Set(inner)
	} else {
		v.Set(inner.Elem())
	}
	return err
}
