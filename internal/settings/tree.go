package settings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// Keys that have a meaning of their own in a [Tree].
const (
	// TypeKey holds the registered name of a part, beside its settings.
	TypeKey = "type"
	// arrayKey holds the name of an array that is stored elsewhere.
	arrayKey = "array"
)

// Shape is the kind of a [Tree].
type Shape int

// The shapes, which are those of JSON.
const (
	Null    Shape = iota
	Literal       // a number, true or false
	String
	List
	Map
)

// Tree is settings as a file holds them, in JSON or YAML. Numbers stay text
// until their setting's type is known, and keys keep their order.
type Tree struct {
	Shape Shape
	Key   string // in the parent, if that is a Map
	Text  string // of a Literal or a String
	Items []Tree // of a List or a Map
	Line  int    // or 0 if unknown
}

// IsScalar reports whether t is a single number, switch or word.
func (t Tree) IsScalar() bool { return t.Shape == Literal || t.Shape == String }

// Take returns the item of a Map with that key, or a Null, and t without it.
func (t Tree) Take(key string) (item, rest Tree) {
	i := slices.IndexFunc(t.Items, func(item Tree) bool { return item.Key == key })
	if t.Shape != Map || i < 0 {
		return Tree{Line: t.Line}, t
	}
	item, t.Items = t.Items[i], slices.Concat(t.Items[:i], t.Items[i+1:])
	return item, t
}

// Errorf returns a [*LineError] for the line of t.
func (t Tree) Errorf(format string, args ...any) error {
	return &LineError{t.Line, fmt.Errorf(format, args...)}
}

// String describes t for a message.
func (t Tree) String() string {
	switch t.Shape {
	case Null:
		return "empty"
	case List:
		return fmt.Sprintf("a list of %d", len(t.Items))
	case Map:
		return "a mapping"
	default:
		return fmt.Sprintf("%q", clip(t.Text))
	}
}

// LineError is a mistake at one place in a [Tree]. Its text leaves the line out.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return e.Err.Error() }

func (e *LineError) Unwrap() error { return e.Err }

// MarshalJSON implements [json.Marshaler].
func (t Tree) MarshalJSON() ([]byte, error) { return t.appendJSON(nil), nil }

func (t Tree) appendJSON(text []byte) []byte {
	switch t.Shape {
	case Null:
		return append(text, "null"...)
	case Literal:
		return append(text, t.Text...)
	case String:
		return appendQuoted(text, t.Text)
	}
	brackets := "[]"
	if t.Shape == Map {
		brackets = "{}"
	}
	text = append(text, brackets[0])
	for i, item := range t.Items {
		if i > 0 {
			text = append(text, ',')
		}
		if t.Shape == Map {
			text = append(appendQuoted(text, item.Key), ':')
		}
		text = item.appendJSON(text)
	}
	return append(text, brackets[1])
}

func appendQuoted(text []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // a string always marshals
	return append(text, quoted...)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Tree) UnmarshalJSON(text []byte) error {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	*t = Tree{}
	return t.readJSON(d)
}

func (t *Tree) readJSON(d *json.Decoder) error {
	token, err := d.Token()
	switch token := token.(type) {
	case string:
		t.Shape, t.Text = String, token
	case json.Number, bool:
		t.Shape, t.Text = Literal, fmt.Sprint(token)
	case json.Delim:
		t.Shape = List
		if token == '{' {
			t.Shape = Map
		}
		for d.More() {
			var item Tree
			if t.Shape == Map {
				key, err := d.Token()
				if err != nil {
					return err
				}
				item.Key, _ = key.(string)
			}
			if err := item.readJSON(d); err != nil {
				return err
			}
			t.Items = append(t.Items, item)
		}
		_, err = d.Token()
	}
	return err
}
