package sweep

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Param is a parameter's value, spelt as a setting would be. It is empty while the
// parameter is inactive.
type Param struct {
	Name  string `json:"name"`
	Value string `json:"value"`

	read *atomic.Bool // set when Build asks for the value
}

// Params is the values of one trial, in the order of its space. Asking for a
// name that the space lacks, or for a word as a number, is a mistake in the
// program and panics; a study records that as the trial's failure.
type Params []Param

// Text returns the named value.
func (p Params) Text(name string) string {
	var names []string
	for _, param := range p {
		if param.Name == name {
			if param.read != nil {
				param.read.Store(true)
			}
			return param.Value
		}
		names = append(names, param.Name)
	}
	panic(settings.Unknown("parameter", name, names))
}

// Active reports whether the named parameter's conditions hold.
func (p Params) Active(name string) bool { return p.Text(name) != "" }

// Float returns the named value as a number.
func (p Params) Float(name string) float64 {
	x, err := strconv.ParseFloat(p.Text(name), 64)
	if err != nil {
		panic(p.notA("number", name))
	}
	return x
}

// Int returns the named value as a whole number.
func (p Params) Int(name string) int {
	n, err := strconv.Atoi(p.Text(name))
	if err != nil {
		panic(p.notA("whole number", name))
	}
	return n
}

func (p Params) notA(kind, name string) error {
	if !p.Active(name) {
		return fmt.Errorf("the parameter %s is inactive, so it has no value", name)
	}
	return fmt.Errorf("the parameter %s is %q, which is not a %s", name, p.Text(name), kind)
}

// with returns a copy in which one parameter has another value.
func (p Params) with(i int, value string) Params {
	p = slices.Clone(p)
	p[i].Value = value
	return p
}

// String returns a "name=value" pair for each active parameter.
func (p Params) String() string {
	pairs := make([]string, 0, len(p))
	for _, param := range p {
		if param.Value != "" {
			pairs = append(pairs, param.Name+"="+param.Value)
		}
	}
	return strings.Join(pairs, " ")
}
