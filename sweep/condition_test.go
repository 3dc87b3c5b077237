package sweep_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/sweep"
)

func paramsOf(r *sweep.Result) (list []string) {
	for _, t := range r.Trials {
		list = append(list, t.Params.String())
	}
	return list
}

func TestASettingIsInactiveWhereItHasNoEffect(t *testing.T) {
	for _, c := range []struct {
		space sweep.Space
		want  []string
	}{
		{sweep.Space{sweep.Choice("topology", "sparse", "watts_strogatz"), sweep.Values("topology.rewire", 0.1, 0.5)},
			[]string{"topology=sparse", "topology=watts_strogatz topology.rewire=0.1", "topology=watts_strogatz topology.rewire=0.5"}},
		{sweep.Space{sweep.Values("bias_scale", 0.1, 1), sweep.Choice("bias", "false", "true")},
			[]string{"bias=false", "bias_scale=0.1 bias=true", "bias_scale=1 bias=true"}},
		{sweep.Space{sweep.Linear("spectral_radius", 0, 1), sweep.Choice("topology", "cycle", "band"), sweep.Values("topology.neighbours", 2)},
			[]string{"spectral_radius=0", "spectral_radius=1 topology=cycle", "spectral_radius=1 topology=band topology.neighbours=2"}},
	} {
		s := small(c.space...)
		s.Sampler = sweep.Grid{Points: 2}
		result := run(t, s)
		assert.Equal(t, c.want, paramsOf(result))
		assert.Equal(t, slices.Repeat([]sweep.Status{sweep.Complete}, 3), statuses(result))
	}
}

func TestASettingThatNeverHasAnEffectIsRefused(t *testing.T) {
	for want, s := range map[string]sweep.Study{
		"driver_scale has no effect":     small(sweep.Linear("driver_scale", 0, 1)),
		"bias is false":                  small(sweep.Choice("bias", "false"), sweep.Values("bias_scale", 1, 2)),
		`did you mean "topology.rewire"`: small(sweep.Choice("topology", "watts_strogatz", "sparse"), sweep.Values("topology.rewir", 1)),
	} {
		_, err := s.Run(t.Context())
		assert.ErrorIs(t, err, sweep.ErrNoEffect)
		assert.ErrorContains(t, err, want)
	}
}

func TestAParameterThatBuildNeverReadsIsAnError(t *testing.T) {
	s := small(sweep.Choice("kind", "plain", "tuned"), sweep.Values("radius", 0.5, 1).When("kind", "tuned"), sweep.Values("leak", 0.5, 1))
	s.Dir, s.Recipe = t.TempDir(), sweep.Recipe{Build: func(p sweep.Params, seed uint64) (*graph.Model, error) {
		if p.Text("kind") == "plain" {
			return smallModel(0.9, 1e-4, seed)
		}
		return smallModel(p.Float("radius"), 1e-4, seed)
	}}
	_, err := s.Run(t.Context())
	assert.ErrorContains(t, err, "leak has no effect in any trial: Build never reads it")

	s.Space = s.Space[:2]
	assert.Equal(t, []string{"kind=plain", "kind=tuned radius=0.5", "kind=tuned radius=1"}, paramsOf(run(t, s)))
	s.Dir, s.Space[1].Conditions = "", nil
	assert.Len(t, run(t, s).Trials, 4, "it is read in some trials")

	s = small(sweep.Values("leak_rate", 0.5, 1))
	s.Recipe = sweep.Recipe{Build: func(p sweep.Params, seed uint64) (*graph.Model, error) {
		factory, err := factories.With(factories.ClassicESN{Base: factories.Base{FeedbackSize: 1, OutputSize: 1}},
			factories.Setting{Key: "reservoir_size", Value: "5"}, factories.Setting{Key: p[0].Name, Value: p[0].Value})
		require.NoError(t, err)
		return factory.Build(seed)
	}}
	assert.Len(t, run(t, s).Trials, 2, "it is read from the list")
}

func TestBadConditionsAreRefused(t *testing.T) {
	a, b := sweep.Choice("aa", "x", "y"), sweep.Integer("bb", 1, 3)
	for want, space := range map[string]sweep.Space{
		`did you mean "bb"`:       {a.When("b", "1"), b},
		"one or more of bb=1:3":   {a.When("bb", "4"), b},
		"one or more of aa=x,y":   {a, b.Unless("aa")},
		`["aa" "bb"] form a cycl`: {a.When("bb", "1"), b.When("aa", "x")},
	} {
		assert.ErrorContains(t, space.Check(), want)
	}
}

func TestNoSamplerRepeatsAPointOrLeavesOneOut(t *testing.T) {
	plain := sweep.Space{sweep.Integer("n", 1, 4), sweep.Choice("w", "a", "b", "c"), sweep.Values("x", 1, 2, 3, 4)}
	nested := sweep.Space{plain[2].When("n", "1", "2"), plain[0].Unless("w", "a"), plain[1]}
	skewed := sweep.Space{{Name: "n", Low: 1, High: 60, Log: true, Whole: true}}
	for size, space := range map[int]sweep.Space{48: plain, 21: nested, 60: skewed} {
		for _, name := range sweep.Samplers() {
			sampler, err := sweep.NewSampler(name)
			require.NoError(t, err)
			asked, _ := minimise(t, sampler, space, 100, 1, func(p sweep.Params) float64 { return float64(len(p.String())) })
			assert.Len(t, asked, size, name)
			assert.Len(t, slices.Compact(slices.Sorted(slices.Values(asked))), size, name)
		}
	}
}

func TestTPETunesABranchThatLooksPoorAtFirst(t *testing.T) {
	space := sweep.Space{sweep.Choice("kind", "plain", "tuned"), sweep.Linear("shared", 0, 1), sweep.Linear("x", 0, 1).When("kind", "tuned"), sweep.Linear("y", 0, 1).When("kind", "tuned")}
	for seed := range uint64(10) {
		_, least := minimise(t, sweep.TPE{}, space, 120, seed, func(p sweep.Params) float64 {
			if !p.Active("x") {
				return 0.1 + p.Float("shared")/10
			}
			return p.Float("shared")/10 + math.Hypot(p.Float("x")-0.8, p.Float("y")-0.3)
		})
		assert.Less(t, least, 0.1, seed)
	}
}
