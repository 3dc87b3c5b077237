package settings

import (
	"errors"
	"reflect"
	"strings"
)

// A group is a field that is a plain struct of settings. Its tag may give them
// defaults that hold only together, as in default:"columns=16 rows=16". Those
// apply when the whole struct is zero, so that a single zero stays a mistake.

func (f field) isGroup() bool { return f.value.Kind() == reflect.Struct && hasSettings(f.value) }

func (f field) fillGroup() error {
	var errs []error
	for pair := range strings.FieldsSeq(f.tag.Get("default")) {
		key, text, _ := strings.Cut(pair, "=")
		_, err := set(f.value, key, text)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// describeGroup lists a group's settings. It has no line of its own.
func (f field) describeGroup(prefix string) []Setting {
	list := describe(f.value, prefix+f.key+".")
	f.value = reflect.New(f.value.Type()).Elem()
	if f.tag.Get("default") != "" && f.fillGroup() == nil {
		for i, s := range describe(f.value, "") {
			list[i].Default = s.Value
		}
	}
	return list
}
