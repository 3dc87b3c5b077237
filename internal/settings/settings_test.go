package settings_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/internal/settings"
)

type shape interface{ isShape() }

type circle struct {
	Radius *float64 `setting:"radius" default:"1" min:"0" help:"from the centre"`
}

type polygon struct {
	Sides int `setting:"sides" default:"3" min:"3" max:"12"`
}

func (circle) isShape()  {}
func (polygon) isShape() {}

type pen struct {
	Width  float64   `setting:"width" default:"0.5" unless:"widths" above:"0"`
	Widths []float64 `setting:"widths" above:"0"`
}

type drawing struct {
	Title   string    `setting:"title" required:"true"`
	Ink     string    `setting:"ink" default:"black" choices:"black,red" show:"true"`
	Framed  *bool     `setting:"framed" default:"true"`
	Outline shape     `setting:"outline" default:"circle"`
	Shapes  []shape   `setting:"shapes"`
	Layers  [][]shape `setting:"layers"`
	Pen     pen       `setting:",inline" rename:"widths=strokes"`
}

func init() {
	settings.Register[shape]("circle", circle{})
	settings.Register[shape]("polygon", polygon{})
}

func Example() {
	d, _ := settings.Set(drawing{Title: "plan"}, "outline.radius", "2")
	d, _ = settings.Resolve(d)
	for _, s := range settings.Describe(d) {
		if s.Changed() {
			fmt.Println(s.Key, s.Value)
		}
	}
	// Output:
	// title plan
	// outline.radius 2
}

func TestResolveFillsDefaultsAndKeepsZeros(t *testing.T) {
	got, err := settings.Resolve(drawing{Title: "a", Framed: new(false), Shapes: []shape{circle{new(0.0)}, polygon{}}, Layers: [][]shape{{polygon{}}}})
	require.NoError(t, err)
	assert.Equal(t, drawing{"a", "black", new(false), circle{new(1.0)}, []shape{circle{new(0.0)}, polygon{3}}, [][]shape{{polygon{3}}}, pen{Width: 0.5}}, got)

	got, err = settings.Resolve(drawing{Title: "a", Pen: pen{Widths: []float64{1}}})
	require.NoError(t, err)
	assert.Zero(t, got.Pen.Width, "unless follows a renamed key")
}

func TestNothingIsSharedWithTheCaller(t *testing.T) {
	fresh := func() drawing {
		return drawing{Title: "a", Framed: new(true), Outline: &polygon{}, Shapes: []shape{circle{}}, Layers: [][]shape{{circle{}}}, Pen: pen{Widths: []float64{1}}}
	}
	original := fresh()
	resolved, err := settings.Resolve(original)
	require.NoError(t, err)
	*resolved.Framed, resolved.Pen.Widths[0] = false, 2
	for _, key := range []string{"outline.sides", "shapes.0.radius", "layers.0.0.radius", "strokes"} {
		_, err = settings.Set(original, key, "5")
		require.NoError(t, err)
	}
	assert.Equal(t, fresh(), original)
}

func TestResolveReportsEveryMistake(t *testing.T) {
	_, err := settings.Resolve(drawing{Ink: "blue", Outline: circle{new(math.NaN())}, Shapes: []shape{circle{}, polygon{13}}, Pen: pen{math.Inf(1), []float64{1, 0}}})
	require.EqualError(t, err, `title is required
ink is blue; want one of black, red
outline.radius is NaN; want a finite number at least 0
shapes.1.sides is 13; want a whole number at least 3 and at most 12 (in polygon)
width is +Inf; want a finite number above 0
strokes is 0; want a list, each a finite number above 0`)
}

func TestSet(t *testing.T) {
	d := drawing{}
	for _, change := range [][2]string{{"outline", "polygon"}, {"outline.sides", " 5 "}, {"outline", "polygon"},
		{"shapes", "circle, polygon"}, {"shapes.0.radius", "0"}, {"framed", "false"}, {"strokes", "1,2.5"}} {
		var err error
		d, err = settings.Set(d, change[0], change[1])
		require.NoError(t, err)
	}
	assert.Equal(t, drawing{Framed: new(false), Outline: polygon{5}, Shapes: []shape{circle{new(0.0)}, polygon{}}, Pen: pen{Widths: []float64{1, 2.5}}}, d)

	for _, c := range [][3]string{
		{"outline.sides", "4.5", `outline.sides is "4.5"; want a whole number at least 3 and at most 12`},
		{"outline.sides", "0", `outline.sides is 0; want a whole number at least 3 and at most 12`},
		{"outline", "oval", `outline is "oval"; want one of circle, polygon`},
		{"shapes", "oval", `shapes is "oval"; want a list, each one of circle, polygon`},
		{"outline.side", "4", `unknown setting "outline.side"; did you mean "outline.sides"?`},
		{"shapes.2.sides", "4", `unknown setting "shapes.2.sides"; did you mean "shapes.1.sides"?`},
	} {
		_, err := settings.Set(d, c[0], c[1])
		assert.EqualError(t, err, c[2])
	}
}

func TestDescribe(t *testing.T) {
	list := settings.Describe(drawing{Outline: circle{new(2.0)}})
	assert.True(t, list[0].Required && list[1].Show)
	assert.Equal(t, settings.Setting{Key: "outline", Value: "circle", Default: "circle", Range: "one of circle, polygon"}, list[3])
	assert.Equal(t, settings.Setting{Key: "outline.radius", Value: "2", Default: "1", Range: "a finite number at least 0", Help: "from the centre"}, list[4])
}

func TestRegistry(t *testing.T) {
	assert.Equal(t, []string{"circle", "polygon"}, settings.Names[shape]())
	assert.Equal(t, "polygon", settings.NameOf(&polygon{4}))
	assert.Equal(t, "settings_test.pen", settings.NameOf(pen{}))
	assert.Panics(t, func() { settings.Register[shape]("circle", circle{}) })
	_, err := settings.New[shape]("Cirle")
	require.EqualError(t, err, `unknown shape "Cirle"; did you mean "circle"?`)
	_, err = settings.New[shape]("x")
	require.EqualError(t, err, `unknown shape "x"; choose from circle, polygon`)
}
