package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/viz/plots"
)

type diagnoseVerb struct {
	*console
	table                          tableFlags
	options                        pipeline.DiagnoseOptions
	input, modelPath, plot, figure string
	sets                           []string
	json                           bool
}

func diagnoseCommand(c *console) *cobra.Command {
	v := &diagnoseVerb{console: c}
	cmd := &cobra.Command{
		Use:   "diagnose [DATA] (--input COLUMN | --model FILE)",
		Short: "Measure a reservoir's capacity, rank and consistency",
		Long: "Measure a reservoir from a table of its input and its recorded states, or the reservoir of a saved model.\n" +
			"A model's dynamics are measured too, on DATA if there is any.",
		Example: "  tarn diagnose lab.csv --input u --columns 'v*' --plot capacity.svg\n" +
			"  tarn diagnose lorenz.csv --model lorenz.tarn --set capacity.degree=3",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return v.run(cmd.Context(), strings.Join(args, "")) },
	}
	v.table.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&v.input, "input", "", "the `column` that drove the recorded states")
	flags.StringVar(&v.modelPath, "model", "", "a `file` from 'tarn fit'")
	flags.StringVar(&v.options.Node, "node", "", "the `name` of the model's reservoir (default: its widest)")
	flags.StringArrayVar(&v.sets, "set", nil, "a setting as `key=value`, such as capacity.degree, capacity.lags, rank.tolerance or consistency.history; may be repeated")
	flags.BoolVar(&v.json, "json", false, "print JSON")
	flags.StringVar(&v.plot, "plot", "", "draw a figure in this .svg, .png or .pdf `file`")
	flags.StringVar(&v.figure, "figure", "", "the `kind` of figure: capacity (the default), ranks, states or eigenvalues")
	complete(cmd, "figure", slices.Sorted(maps.Keys(diagnosisFigures))...)
	return cmd
}

func (v *diagnoseVerb) run(ctx context.Context, path string) error {
	if v.modelPath == "" && slices.Contains(modelFormat.extensions, filepath.Ext(path)) {
		path, v.modelPath = "", path
	}
	if err := errors.Join(v.resolve(path), checkPlot(v.plot), v.checkOutputs([]string{path, v.modelPath}, v.plot)); err != nil {
		return err
	}
	d, err := v.diagnose(ctx, path)
	if err != nil {
		return err
	}
	v.noteEach(d.Notices)
	if v.json {
		err = writeJSON(v.out, d)
	} else {
		err = writeColumns(v.out, describeDiagnosis(d))
	}
	if err != nil || v.plot == "" {
		return err
	}
	title := plotTitle(path, "")
	if v.modelPath != "" {
		title = plotTitle(v.modelPath, d.Node)
	}
	figure, err := diagnosisFigures[v.figure](title, d)
	if err != nil {
		return fmt.Errorf("%s is not drawn: %w", v.plot, err)
	}
	return v.savePlot(ctx, v.plot, figure)
}

// resolve checks the flags, and applies --set.
func (v *diagnoseVerb) resolve(path string) error {
	recorded := v.modelPath == ""
	switch {
	case recorded && (path == "" || v.input == ""):
		return usagef("give a table of recorded states and name the column that drove them with --input, or give --model")
	case !recorded && v.input != "":
		return usagef("--input is for recorded states, and does not go with --model")
	case recorded && (v.options.Node != "" || v.figure == "eigenvalues"):
		return usagef("--node and --figure eigenvalues need --model")
	case v.figure == "":
		v.figure = "capacity"
	case v.plot == "":
		return usagef("--figure has no effect without --plot")
	case diagnosisFigures[v.figure] == nil:
		return misuse(settings.Unknown("figure", v.figure, slices.Sorted(maps.Keys(diagnosisFigures))))
	}
	sets, err := parseSets(v.sets)
	for i := 0; err == nil && i < len(sets); i++ {
		if _, name, _ := strings.Cut(sets[i].Key, "."); recorded && slices.Contains([]string{"rows", "amplitude", "seed"}, name) {
			return usagef("--set %s has no effect on recorded states, which have their own input", sets[i].Key)
		}
		v.options, err = settings.Set(v.options, sets[i].Key, sets[i].Value)
	}
	return misuse(err)
}

func (v *diagnoseVerb) diagnose(ctx context.Context, path string) (_ *pipeline.Diagnosis, err error) {
	var m *pipeline.Model
	var schema *series.Schema
	if v.modelPath == "" {
		v.table.options.Targets = []string{v.input}
	} else if m, err = pipeline.Load(v.modelPath); err != nil {
		return nil, err
	} else {
		schema = m.Schema
	}
	var table *series.Table
	if path != "" {
		options, err := v.table.resolve(schema)
		if err != nil {
			return nil, err
		}
		if table, err = readTable(ctx, v.console, path, options); err != nil {
			return nil, err
		}
		defer table.Close() //nolint:errcheck // Its files are temporary.
	}
	defer v.progress("measuring").stop()
	if m == nil {
		return pipeline.Diagnose(ctx, table, v.options)
	}
	return m.Diagnose(ctx, table, v.options)
}

// describeDiagnosis returns a line for each measure, with a tab after its name.
func describeDiagnosis(d *pipeline.Diagnosis) string {
	var text strings.Builder
	line := func(name, format string, value *float64) {
		if value != nil {
			fmt.Fprintf(&text, "%s\t"+format+"\n", name, *value)
		}
	}
	if d.Node != "" {
		fmt.Fprintf(&text, "node\t%s\n", d.Node)
	}
	if c := d.Capacity; c != nil {
		fmt.Fprintf(&text, "states\t%d\nrows\t%d\n", c.States, c.Rows)
		line("memory capacity", "%.2f", &c.Memory)
		line("processing capacity", "%.2f", &c.Total)
		for k := range c.ByDegree {
			line(fmt.Sprint("  degree ", k+1), "%.2f", &c.ByDegree[k])
		}
	}
	if r := d.Ranks; r != nil {
		fmt.Fprintf(&text, "kernel rank\t%d\n", r.Kernel.Rank)
		if r.Generalisation != nil {
			fmt.Fprintf(&text, "generalisation rank\t%d\n", r.Generalisation.Rank)
		}
	}
	line("consistency", "%.4f", d.Consistency)
	line("spectral radius", "%.4g", d.SpectralRadius)
	line("saturation", "%.3g", d.Saturation)
	line("echo state index", "%.3g", d.EchoStateIndex)
	line("conditional exponent", "%.3g a row", d.ConditionalExponent)
	if d.Exponents != nil {
		fmt.Fprintf(&text, "closed-loop exponents\t%s a row\n", strings.Trim(fmt.Sprintf("%.3g", d.Exponents), "[]"))
	}
	line("Kaplan-Yorke dimension", "%.3g", d.Dimension)
	return text.String()
}

var errNotMeasured = errors.New("what it shows was not measured")

// diagnosisFigures are the choices of --figure.
var diagnosisFigures = map[string]func(title string, d *pipeline.Diagnosis) (plots.Figure, error){
	"capacity": capacityFigure,
	"ranks":    ranksFigure,
	"states": func(title string, d *pipeline.Diagnosis) (plots.Figure, error) {
		return plots.States{Title: title, States: d.States}, nil
	},
	"eigenvalues": func(title string, d *pipeline.Diagnosis) (plots.Figure, error) {
		if d.Recurrent == nil {
			return nil, errors.New("the node is not an echo state layer")
		}
		values, err := weights.Eigenvalues(d.Recurrent)
		return plots.Eigenvalues{Title: title, Values: values}, err
	},
}

// capacityFigure draws each degree against its terms' longest lag, as far as any has capacity.
func capacityFigure(title string, d *pipeline.Diagnosis) (plots.Figure, error) {
	if d.Capacity == nil {
		return nil, errNotMeasured
	}
	lags := 5
	for _, byLag := range d.Capacity.ByLag {
		for lag, capacity := range byLag {
			if capacity > 0 {
				lags = max(lags, lag+3)
			}
		}
	}
	figure := plots.Lines{Title: title, XLabel: "longest lag", YLabel: "capacity"}
	for k, byLag := range d.Capacity.ByLag {
		if y := byLag[:min(lags, len(byLag))]; k == 0 || d.Capacity.ByDegree[k] > 0 {
			x := floats.Span(make([]float64, len(y)+1), 0, float64(len(y)))[:len(y)]
			figure.Series = append(figure.Series, plots.Series{Name: fmt.Sprintf("degree %d: %.2f", k+1, d.Capacity.ByDegree[k]), X: x, Y: y})
		}
	}
	return figure, nil
}

// ranksFigure draws the singular values that the ranks count, down to those of rounding.
func ranksFigure(title string, d *pipeline.Diagnosis) (plots.Figure, error) {
	if d.Ranks == nil || d.Ranks.Kernel.Rank == 0 {
		return nil, errNotMeasured
	}
	figure := plots.Lines{Title: title, XLabel: "direction", YLabel: "deviation, over the largest", LogY: true}
	add := func(name string, rank int, deviations []float64) {
		if y := slices.DeleteFunc(slices.Clone(deviations), func(v float64) bool { return v < 1e-13 }); len(y) > 0 {
			figure.Series = append(figure.Series, plots.Series{Name: fmt.Sprint(name, " rank ", rank), Y: y, Dots: true})
		}
	}
	add("kernel", d.Ranks.Kernel.Rank, d.Ranks.Kernel.Deviations)
	if g := d.Ranks.Generalisation; g != nil {
		add("generalisation", g.Rank, g.Deviations)
	}
	return figure, nil
}
