package modelfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Aliases can make a short text large, or endless.
const (
	maxValues = 1 << 20
	maxDepth  = 64
)

// parseYAML returns the one document of a text, with its aliases expanded.
func parseYAML(text []byte) (settings.Tree, error) {
	var document, another yaml.Node
	d := yaml.NewDecoder(bytes.NewReader(text))
	err := d.Decode(&document)
	if err == nil {
		if err = d.Decode(&another); err == nil && another.Content[0].ShortTag() != "!!null" {
			return settings.Tree{}, settings.Tree{Line: another.Line}.Errorf("a second document begins; a spec is one")
		}
	}
	if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
		at, message := settings.Tree{Line: syntax.Mark.Line}, syntax.Message
		if lines := bytes.Split(text, []byte("\n")); at.Line > 0 && at.Line <= len(lines) {
			message += fmt.Sprintf(", in %+.80q", lines[at.Line-1]) // shows tabs and odd spaces
		}
		return at, at.Errorf("not valid YAML: %s", message)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return settings.Tree{}, err
	}
	if len(document.Content) == 0 {
		return settings.Tree{}, nil
	}
	return new(yamlExpander).tree(document.Content[0], 0)
}

// yamlExpander turns YAML nodes into a tree. It counts the values that it has made.
type yamlExpander int

func (e *yamlExpander) tree(n *yaml.Node, depth int) (settings.Tree, error) {
	t := settings.Tree{Line: n.Line}
	if *e++; *e > maxValues || depth > maxDepth {
		return t, t.Errorf("the spec has over %d values or %d levels, once its aliases are expanded", maxValues, maxDepth)
	}
	switch {
	case n.Kind == yaml.AliasNode:
		return e.tree(n.Alias, depth+1)
	case n.Kind == yaml.MappingNode:
		return e.mapping(n, depth)
	case n.Kind == yaml.SequenceNode:
		t.Shape = settings.List
		for _, child := range n.Content {
			item, err := e.tree(child, depth+1)
			if err != nil {
				return t, err
			}
			t.Items = append(t.Items, item)
		}
	case n.ShortTag() != "!!null":
		t.Shape, t.Text = settings.String, n.Value
	}
	return t, nil
}

func (e *yamlExpander) mapping(n *yaml.Node, depth int) (settings.Tree, error) {
	t, lines := settings.Tree{Shape: settings.Map, Line: n.Line}, map[string]int{}
	var merged []settings.Tree
	for pair := range slices.Chunk(n.Content, 2) {
		item, err := e.tree(pair[1], depth+1)
		if err != nil {
			return t, err
		}
		key := pair[0]
		item.Key, item.Line = key.Value, key.Line
		switch first, repeated := lines[item.Key]; {
		case key.Kind != yaml.ScalarNode:
			return t, item.Errorf("a key must be a name")
		case repeated:
			return t, item.Errorf("%.100q was already given on line %d", item.Key, first)
		case key.ShortTag() != "!!merge":
			t.Items, lines[item.Key] = append(t.Items, item), item.Line
		case item.Shape == settings.List:
			merged = append(merged, item.Items...)
		default:
			merged = append(merged, item)
		}
	}
	for _, source := range merged {
		if source.Shape != settings.Map {
			return t, source.Errorf("<< merges mappings, and got %v", source)
		}
		for _, item := range source.Items {
			if _, given := lines[item.Key]; !given {
				t.Items, lines[item.Key] = append(t.Items, item), item.Line
			}
		}
	}
	return t, nil
}
