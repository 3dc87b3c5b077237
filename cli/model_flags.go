package cli

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series/holidays"
)

const defaultSeed = 1

// modelFlags say which model to make, and how. Each verb registers those that it takes.
type modelFlags struct {
	cmd    *cobra.Command
	device device
	// options is complete once resolve has added the fields after it, which count
	// only if their flags were given.
	options pipeline.Options
	sets    []string
	seed    uint64
	washout int
	choose  bool
	effort  string
	country string
}

// registerDesign adds the flags that name an architecture.
func (f *modelFlags) registerDesign(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringVar(&f.options.Factory, "factory", "", "the `name` of a prebuilt graph; see 'tarn list factories'")
	flags.StringVar(&f.options.SpecName, "spec", "", "a YAML `file` that describes the graph")
	flags.StringArrayVar(&f.sets, "set", nil, "a setting as `key=value`, or NODE.key=value with --spec; may be repeated")
	flags.Uint64Var(&f.seed, "seed", defaultSeed, "the seed of the random weights")
	complete(cmd, "factory", factories.Names()...)
	_ = cmd.RegisterFlagCompletionFunc("set", func(*cobra.Command, []string, string) (keys []string, _ cobra.ShellCompDirective) {
		if factory, err := factories.New(f.options.Factory); err == nil {
			for _, s := range describeDefaults(factory) {
				keys = append(keys, cobra.CompletionWithDesc(s.Key+"=", s.Help))
			}
		}
		return keys, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
	})
}

// register adds the flags of every verb that fits.
func (f *modelFlags) register(cmd *cobra.Command, horizonHelp string) {
	f.registerDesign(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.options.Horizon, "horizon", 0, horizonHelp)
	flags.IntVar(&f.washout, "washout", 0, "`rows` at the start of a series that only warm the state (default: a fifth, at most 200)")
	flags.BoolVar(&f.choose, "choose-penalty", false, "choose the penalty by validation (default: for a factory whose penalty is not set)")
}

const seasonHelp = "`rows` in each cycle, such as 24,168, or 1 for none (default: detected)"

// registerTuning adds the flags of automatic tuning, and --device for a named model.
func (f *modelFlags) registerTuning(seasonHelp string) {
	efforts, flags := []string{string(auto.Quick), string(auto.Normal), string(auto.Thorough)}, f.cmd.Flags()
	flags.StringVar(&f.effort, "effort", string(auto.Normal), "how much `work` tunes a model when none is named: "+strings.Join(efforts, ", "))
	flags.Float64SliceVar(&f.options.Seasons, "season", nil, seasonHelp)
	flags.Lookup("season").DefValue = ""
	complete(f.cmd, "effort", efforts...)
	registerFloor(f.cmd, &f.options.Floor)
	flags.BoolVar(&f.options.KeepOutliers, "keep-outliers", false, "take a lone far-off value as it is; a tuned forecaster otherwise replaces it")
	flags.StringVar(&f.country, "holidays", "", "the `country` whose public holidays a tuned forecaster should know, such as US or DE-BY")
	complete(f.cmd, "holidays", holidays.Countries()...)
	f.device.register(f.cmd)
}

// registerScale adds the flag of the verbs that fit one model to many series.
func (f *modelFlags) registerScale() {
	f.cmd.Flags().StringVar((*string)(&f.options.Scale), "scale", "", "scale `each` series by its own history, or all by one shared scale (default: each if their levels differ widely)")
	complete(f.cmd, "scale", string(pipeline.ScaleEach), string(pipeline.ScaleShared))
}

func registerFloor(cmd *cobra.Command, floor *pipeline.Floor) {
	cmd.Flags().StringVar((*string)(floor), "floor", "", "`none` lets a forecast go below zero though its column never has (default: auto)")
	complete(cmd, "floor", string(pipeline.FloorAuto), string(pipeline.FloorNone))
}

func registerLevels(cmd *cobra.Command, levels *[]float64, standard []float64, help string) {
	cmd.Flags().Float64SliceVar(levels, "level", standard, help)
	cmd.Flags().Lookup("level").DefValue = ""
}

// given returns a flag's variable, or nil if the flag was not given.
func given[T any](cmd *cobra.Command, flag string, value *T) *T {
	if cmd.Flags().Changed(flag) {
		return value
	}
	return nil
}

// resolve completes and checks the options, before any data is read.
func (f *modelFlags) resolve() (err error) {
	o, changed := &f.options, f.cmd.Flags().Changed
	o.Seed, o.Washout, o.ChoosePenalty = given(f.cmd, "seed", &f.seed), given(f.cmd, "washout", &f.washout), given(f.cmd, "choose-penalty", &f.choose)
	if changed("effort") {
		o.Effort = auto.Effort(f.effort)
	}
	if changed("holidays") {
		if o.Holidays, err = holidays.Of(f.country); err != nil {
			return usagef("--holidays: %v", err)
		}
	}
	if o.Set, err = parseSets(f.sets); err != nil {
		return err
	}
	switch {
	case changed("horizon") && o.Horizon == 0:
		return usagef("--horizon is 0; want 1 to %d", pipeline.MaxHorizon)
	case o.Tunes() && f.device.wanted():
		return usagef("automatic tuning runs on the CPU; with --device %s, name a model with --factory or --spec", f.device.choice)
	case o.SpecName != "" && o.Factory == "":
		spec, err := modelfile.LoadSpec(o.SpecName)
		if err != nil {
			return err
		}
		o.Spec = spec.Text()
	}
	err = cmp.Or(o.Check(), f.device.open())
	o.Backend = f.device.backend
	tuneCollector(*o)
	return err
}

// tuneCollector suits the garbage collector to automatic tuning, whose thousands of
// small trials keep little and would otherwise spend a quarter of their time in it.
func tuneCollector(o pipeline.Options) {
	if o.Tunes() && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}

// load opens a saved model, and refuses the flags that have no meaning beside it,
// but for those that the verb has its own use for.
func (f *modelFlags) load(path string, used ...string) (*pipeline.Model, error) {
	for _, name := range []string{"factory", "spec", "set", "seed", "choose-penalty", "effort", "season", "holidays", "washout"} {
		if f.cmd.Flags().Changed(name) && !slices.Contains(used, name) {
			return nil, usagef("--%s does not go with --model, which is already built", name)
		}
	}
	if err := cmp.Or(f.options.Floor.Check(), f.device.open()); err != nil {
		return nil, err
	}
	m, err := pipeline.Load(path)
	if err != nil {
		return nil, err
	}
	if f.options.KeepOutliers && !isTuned(m) {
		return nil, usagef("--keep-outliers has no effect, since a named model keeps every value; leave it out")
	}
	return underOptions(m, f.options, f.device.backend), nil
}

func isTuned(m *pipeline.Model) bool { return m.Graphs()[0].Tuning != nil }

// underOptions returns a saved model as the flags that go with --model change it.
func underOptions(m *pipeline.Model, o pipeline.Options, backend graph.Backend) *pipeline.Model {
	if o.KeepOutliers {
		m = m.KeepingOutliers()
	}
	return m.On(backend).WithFloor(o.Floor)
}

// loadForecaster is load for the verbs that forecast.
func (f *modelFlags) loadForecaster(path string, used ...string) (*pipeline.Model, error) {
	m, err := f.load(path, used...)
	if err == nil && m.Task() != pipeline.Forecaster {
		return nil, fmt.Errorf("%s is not a forecaster; use 'tarn predict'", path)
	}
	return m, err
}

func parseSets(sets []string) ([]factories.Setting, error) {
	var list []factories.Setting
	for _, set := range sets {
		key, value, ok := strings.Cut(set, "=")
		if !ok {
			return nil, usagef("--set %s: want key=value", set)
		}
		list = append(list, factories.Setting{Key: strings.TrimSpace(key), Value: value})
	}
	return list, nil
}
