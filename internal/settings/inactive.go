package settings

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Inactive returns the settings that are given in v and can have no effect, by
// key, each with the reason: "bias is false". It reads their needs tags.
//
// A tag's conditions name the settings beside it, then those of the values that
// hold it, then the facts. A condition on any other name counts as true. If v has an
// Inactive method of its own, that is called instead.
func Inactive(v any, facts map[string]string) map[string]string {
	if own, ok := v.(interface{ Inactive() map[string]string }); ok {
		return own.Inactive()
	}
	resolved, _ := Resolve(v) // a required setting may still be missing
	reasons := map[string]string{}
	findInactive(reflect.ValueOf(resolved), "", facts, "", reasons)
	given := map[string]bool{}
	markGiven(reflect.ValueOf(v), "", given)
	maps.DeleteFunc(reasons, func(key, _ string) bool { return !given[key] })
	return reasons
}

// findInactive adds a reason for each inactive setting of v. If v is itself an
// inactive part, all of its settings inherit that reason.
func findInactive(v reflect.Value, prefix string, outer map[string]string, inherited string, reasons map[string]string) {
	all, values := fields(v), map[string]string{}
	maps.Copy(values, outer)
	for _, f := range all {
		values[f.key] = format(f.value)
	}
	for _, f := range all {
		reason := inherited
		for _, c := range f.needs {
			if value, known := values[c.key]; known && reason == "" && !c.holds(value) {
				reason = c.key + " is " + value
				if value == "" {
					reason += "not set"
				}
			}
		}
		if reason != "" {
			reasons[prefix+f.key] = reason
		}
		for _, p := range f.parts() {
			findInactive(p.value, prefix+p.key+".", values, reason, reasons)
		}
	}
}

func markGiven(v reflect.Value, prefix string, given map[string]bool) {
	for _, f := range fields(v) {
		given[prefix+f.key] = !f.value.IsZero()
		for _, p := range f.parts() {
			markGiven(p.value, prefix+p.key+".", given)
		}
	}
}

// condition is one word of a needs tag.
type condition struct {
	key     string
	values  []string
	negated bool
}

func parseNeeds(tag string) (list []condition) {
	off := []string{"", "0", "false"}
	for word := range strings.FieldsSeq(tag) {
		key, values, compares := strings.Cut(word, "=")
		c := condition{key: strings.Trim(key, "!"), values: off, negated: !strings.HasPrefix(key, "!")}
		if compares {
			c.values, c.negated = strings.Split(values, "|"), strings.HasSuffix(key, "!")
		}
		list = append(list, c)
	}
	return list
}

// holds tests a value as format spells it. A list matches if one of its items does.
func (c condition) holds(value string) bool {
	matches := slices.ContainsFunc(strings.Split(value, ","), func(item string) bool { return slices.Contains(c.values, item) })
	return matches != c.negated
}

// inlinedNeeds returns the conditions of a setting of an inlined struct: its own
// under their new names, and those on the whole struct.
func inlinedNeeds(inlined declaration, own []condition) []condition {
	list := slices.Concat(own, inlined.needs)
	for i := range own {
		list[i].key = rename(inlined.tag, own[i].key)
	}
	return list
}
