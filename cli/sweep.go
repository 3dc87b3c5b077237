package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/sweep/report"
	"github.com/tarn-rc/tarn/trainers"
)

type sweepVerb struct {
	*console
	table           tableFlags
	model           modelFlags
	study           sweep.Study
	local           localFlags
	cluster         coordinatorFlags
	params, metrics []string
	sampler         string
	logScore        bool
	out             string
	json            bool
}

func sweepCommand(c *console) *cobra.Command {
	v := &sweepVerb{console: c}
	cmd := &cobra.Command{
		Use:   "sweep DATA --factory NAME --param key=SPACE... --study DIR",
		Short: "Search for the best settings",
		Long: "Score settings on the later rows of a table, and print a row for each trial, best first.\n" +
			"SPACE is low:high, low:high:log or a,b,c. The same command resumes a study that was stopped,\n" +
			"and more trials or seeds, wider ranges or more choices extend it.",
		Example: "  tarn sweep lorenz.csv --factory power_augmented --horizon 100 --study lorenz-study --out best.tarn \\\n" +
			"    --param spectral_radius=0.1:1.2 --param exponent=1,2,3 --param readout_alpha=1e-10:1e-2:log",
		Args: oneArgument(dataArgument),
		RunE: func(cmd *cobra.Command, args []string) error { return v.run(cmd.Context(), args[0]) },
	}
	v.table.register(cmd)
	v.table.registerTargets(cmd)
	v.model.register(cmd, "the `rows` in each scored forecast (default: a fold's, up to 100)")
	v.model.registerScale()
	flags, s := cmd.Flags(), &v.study
	flags.StringArrayVar(&v.params, "param", nil, "a setting to search, as `key=SPACE`; may be repeated")
	flags.StringVar(&s.Dir, "study", "", "the `folder` that keeps the trials, the table and the plots")
	flags.IntVar(&s.Trials, "trials", 0, "the `number` of trials (default: a whole grid, or 50)")
	flags.StringVar(&v.sampler, "sampler", "", "a `name` with any settings, such as grid,points=5 (default: grid for lists, tpe for ranges)")
	flags.StringArrayVar(&v.metrics, "metric", nil, "a `name` with any settings, such as valid_time,dt=0.02 or size; may be repeated, and the first ranks (default: nrmse, or accuracy with --label)")
	flags.IntVar(&s.Scoring.Seeds, "seeds", 1, "the `number` of models drawn for each trial")
	flags.IntVar(&s.Scoring.Folds, "folds", 0, "the `number` of fits for each seed (default 3)")
	flags.IntVar(&s.Scoring.Origins, "origins", 0, "the `number` of forecasts in each fold (default: 8 to 100)")
	flags.Float64Var(&s.Scoring.Share, "share", 0.3, "the `part` of the rows that the folds cover")
	flags.Float64Var(&s.Scoring.Holdout, "holdout", 0, "last `rows`, or a share if below 1, that score only the winner")
	flags.BoolVar(&s.Scoring.OpenLoop, "open-loop", false, "score one-step estimates in place of forecasts")
	flags.StringVar(&s.Recipe.Calibration, "calibrate", "", "a `rule` for each fold's reservoirs: intrinsic_plasticity, flow_control or oja")
	flags.BoolVar(&s.Prune, "prune", false, "stop a trial that falls behind the median")
	flags.IntVar(&s.Lag, "lag", 8, "the most `jobs` at once for tpe, cmaes and --prune")
	flags.DurationVar(&s.Timeout, "timeout", 0, "the `time` after which a trial is given up, such as 90s")
	v.local.register(cmd)
	v.cluster.register(cmd)
	flags.StringVarP(&v.out, "out", "o", "", "fit the best settings to all the rows, and save the model in this `file`")
	flags.BoolVar(&v.logScore, "log-score", false, "draw the scores on logarithmic axes")
	flags.BoolVar(&v.json, "json", false, "print the trials as JSON")
	complete(cmd, "sampler", sweep.Samplers()...)
	complete(cmd, "metric", sweep.Measures()...)
	_ = cmd.MarkFlagRequired("param")
	return cmd
}

func (v *sweepVerb) run(ctx context.Context, path string) error {
	if err := v.prepare(); err != nil {
		return err
	}
	if dir := v.study.Dir; dir != "" {
		if _, err := os.Stat(dir); err != nil {
			defer os.Remove(dir) //nolint:errcheck // It goes only if a failure left it empty.
		}
	}
	if err := v.checkFiles(path); err != nil {
		return err
	}
	table, err := v.table.read(ctx, v.console, path, nil)
	if err != nil {
		return err
	}
	defer table.Close() //nolint:errcheck // Its files are temporary.
	search, err := v.load(table)
	if err != nil {
		return err
	}
	result, err := v.search(ctx)
	if errors.Is(err, sweep.ErrNoEffect) {
		return misuse(err)
	}
	if err != nil && !errors.Is(err, sweep.ErrNoWinner) {
		return err
	}
	found := report.New(result)
	found.LogScore = v.logScore
	v.noteEach(found.Summary())
	if err == nil && v.out != "" {
		err = v.saveBest(ctx, search, result)
	}
	return errors.Join(err, v.report(ctx, found))
}

// prepare checks the flags and makes the study, before any data is read.
func (v *sweepVerb) prepare() (err error) {
	s, o := &v.study, &v.model.options
	switch {
	case o.Tunes():
		return usagef("name the model to search with --factory or --spec")
	case v.out == standard:
		return usagef("--out must name a file")
	}
	if err := errors.Join(checkName(v.out, modelFormat), positive(v.model.cmd, "trials", "seeds", "folds", "origins", "share", "lag", "timeout"), v.chooseRunner(), v.model.resolve()); err != nil {
		return err
	}
	s.Recipe.Factory, s.Recipe.Spec, s.Scoring.Horizon, s.Scoring.Washout = o.Factory, o.Spec, o.Horizon, o.Washout
	v.set(o.Set)
	for _, text := range v.params {
		d, err := sweep.ParseDimension(text)
		if err != nil {
			return misuse(err)
		}
		s.Space = append(s.Space, d)
	}
	for _, text := range v.metrics {
		measure, err := parsePart(text, sweep.NewMeasure)
		if err != nil {
			return misuse(err)
		}
		s.Scoring.Measures = append(s.Scoring.Measures, measure)
	}
	if v.sampler != "" {
		s.Sampler, err = parsePart(v.sampler, sweep.NewSampler)
	}
	_, badScoring := settings.Resolve(s.Scoring)
	return misuse(errors.Join(badScoring, s.Recipe.Check(s.Space), err))
}

// set fixes some settings in every trial.
func (v *sweepVerb) set(sets []factories.Setting) {
	for _, set := range sets {
		v.study.Recipe.Set = append(v.study.Recipe.Set, sweep.Param{Name: set.Key, Value: set.Value})
	}
}

// load gives the study a table's rows.
func (v *sweepVerb) load(table *series.Table) (*pipeline.Search, error) {
	s := &v.study
	var searched []factories.Setting
	for _, d := range s.Space {
		if d.Choices == nil {
			searched = append(searched, factories.Setting{Key: d.Name, Value: strconv.FormatFloat(d.Low, 'f', -1, 64)})
		}
		for _, choice := range d.Choices {
			searched = append(searched, factories.Setting{Key: d.Name, Value: choice})
		}
	}
	search, err := pipeline.NewSearch(table, v.model.options, searched, s.Scoring.Unscored)
	if err != nil {
		return nil, err
	}
	s.Data, s.Seed, s.Scoring.ChoosePenalty = search.Data, search.Seed, search.ChoosePenalty
	v.set(search.Widths)
	v.noteEach(search.Notices)
	if choose := v.model.options.ChoosePenalty; choose != nil {
		s.Scoring.KeepPenalty = !*choose
	} else if stored, err := sweep.Open(s.Dir); s.Dir != "" && err == nil && len(stored.Trials) > 0 {
		s.Scoring.ChoosePenalty = stored.ChoosePenalty // an earlier release may have decided otherwise
	}
	return search, nil
}

// saveBest fits the winner to all of the rows, as 'tarn fit' would.
func (v *sweepVerb) saveBest(ctx context.Context, search *pipeline.Search, result *sweep.Result) error {
	m, err := search.Fit(ctx, func(data trainers.Sequences) (*graph.Model, *trainers.Report, error) {
		study := v.study
		study.Data = data
		return study.Fit(ctx, result.Ranked()[0].Params)
	})
	if err != nil {
		return err
	}
	v.noteEach(m.Notices)
	v.note("fitted the best to all the rows")
	v.summarisePenalties(&v.model, m.Reports)
	return v.saveModel(ctx, v.out, m)
}

func (v *sweepVerb) chooseRunner() (err error) {
	coordinator, err := v.cluster.resolve(v.console)
	switch flags := v.model.cmd.Flags(); {
	case err != nil:
	case coordinator == nil:
		v.study.Runner, err = v.local.resolve()
	case flags.Changed("workers") || flags.Changed("memory"):
		err = usagef("with --listen or --server the workers run the trials; give --workers and --memory to 'tarn worker'")
	default:
		v.study.Runner = coordinator
	}
	return err
}

// parsePart reads "name,key=value,...".
func parsePart[I any](text string, byName func(string) (I, error)) (I, error) {
	words := strings.Split(text, ",")
	part, err := byName(words[0])
	for k := 1; k < len(words) && err == nil; k++ {
		key, value, _ := strings.Cut(words[k], "=")
		part, err = settings.Set(part, key, value)
	}
	return part, err
}

func (v *sweepVerb) search(ctx context.Context) (*sweep.Result, error) {
	began, earlier, bar := time.Now(), -1, v.progress("sweeping")
	v.study.Progress = func(p sweep.Progress) {
		if earlier < 0 {
			earlier = p.Done
		}
		bar.set(p.Done, p.Total)
		if p.Best != nil {
			bar.rename(fmt.Sprintf("best %.4g", p.Best.Score))
		}
	}
	result, err := v.study.Run(ctx)
	bar.stop()
	if result != nil && (err == nil || errors.Is(err, sweep.ErrNoWinner)) {
		v.summarise(result, earlier, began)
	}
	return result, err
}
