// Package export writes a fitted model as C99 that allocates nothing and needs only libm.
// docs/export.md describes the functions that it has.
package export

import (
	"embed"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"github.com/tarn-rc/tarn/pipeline"
)

// Options choose the names and the precision.
type Options struct {
	// Stem names the two files, Stem.c and Stem.h, and begins every identifier. The default is "model".
	Stem string
	// Float32 keeps the weights and the state in single precision. That spoils many
	// models, so [Source.Check] the result.
	Float32 bool
}

// Source is a model as C.
type Source struct {
	// Stem is that of the two files.
	Stem         string
	Code, Header string
	// WeightBytes is the size of the constants, StateBytes about that of a state, and
	// StackBytes about what a call needs, which includes a copy of the state.
	WeightBytes, StateBytes, StackBytes int

	model *pipeline.Model
	unit  *unit
}

//go:embed c
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"quote": quote}).ParseFS(files, "c/*"))

// unit is what the templates read.
type unit struct {
	pipeline.RowRules
	*program
	Stem, Name, Macro string // of the files, the functions and the constants
	Task              pipeline.Task
	Scaled            bool // each series has its own scale
	HistoryRows       int
	// Primes is the constant that holds Start.
	Primes string
}

var notInAName = regexp.MustCompile(`[^A-Za-z0-9_]`)

// C writes a model as C. It refuses, by name, any node that it has no C for.
func C(m *pipeline.Model, o Options) (*Source, error) {
	if o.Stem == "" {
		o.Stem = "model"
	}
	if strings.ContainsFunc(o.Stem, func(r rune) bool { return r < ' ' || strings.ContainsRune(`"'\/?`, r) }) {
		return nil, fmt.Errorf("export: C cannot include a header named %q", o.Stem+".h")
	}
	rules, err := m.RowRules()
	if err != nil {
		return nil, fmt.Errorf("export: %w", err)
	}
	u := &unit{RowRules: rules, program: newProgram(o.Float32), Stem: o.Stem, Name: notInAName.ReplaceAllString(o.Stem, "_"),
		Task: m.Task(), Scaled: m.History.Scale == pipeline.ScaleEach && rules.Fed > 0, HistoryRows: max(m.History.Rows, 1)}
	if u.Name[0] <= '9' || u.Name[0] == '_' {
		u.Name = "model_" + u.Name
	}
	u.Macro = strings.ToUpper(u.Name)
	if err := u.lower(rules.Graph.Plan()); err != nil {
		return nil, fmt.Errorf("export: %w", err)
	}
	var code, header strings.Builder
	if len(rules.Start) > 0 {
		u.Primes = u.table(rules.Start).pointer()
	}
	if err := errors.Join(templates.ExecuteTemplate(&code, "model.c.tmpl", u), templates.ExecuteTemplate(&header, "model.h.tmpl", u)); err != nil {
		return nil, fmt.Errorf("export: %w", err)
	}
	state := u.realBytes() * (u.StateValues + 2*rules.Graph.InputWidth() + len(rules.Outputs))
	return &Source{o.Stem, code.String(), header.String(), u.weightBytes, state, state + u.realBytes()*u.Scratch, m, u}, nil
}

// quote spells any text as a C string that is also safe inside a comment.
func quote(text string) string {
	var quoted strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || strings.IndexByte(`"\?*`, b) >= 0 {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	return `"` + quoted.String() + `"`
}
