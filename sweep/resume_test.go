package sweep_test

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/sweep"
)

func formatOf(t *testing.T, dir string) int {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "study.json"))
	require.NoError(t, err)
	var header struct{ Format int }
	require.NoError(t, json.Unmarshal(text, &header))
	return header.Format
}

func assertOpensAs(t *testing.T, want *sweep.Result, dir string) {
	t.Helper()
	opened, err := sweep.Open(dir)
	require.NoError(t, err)
	assert.Equal(t, want, opened)
}

func TestAGridGrows(t *testing.T) {
	var builds atomic.Int32
	s := small(sweep.Values("radius", 0.5, 0.9), sweep.Log("alpha", 1e-6, 1e-2))
	s.Dir, s.Sampler = t.TempDir(), sweep.Grid{Points: 2}
	s.Recipe = sweep.Recipe{Build: func(p sweep.Params, seed uint64) (*graph.Model, error) {
		if seed == s.Seed+1 {
			builds.Add(1)
		}
		return smallModel(p.Float("radius"), p.Float("alpha"), seed)
	}}
	before := run(t, s)
	assert.Equal(t, 1, formatOf(t, s.Dir))

	s.Space, s.Scoring.Seeds = sweep.Space{sweep.Values("radius", 0.1, 0.5, 0.9), sweep.Log("alpha", 1e-6, 1)}, 2
	grown := run(t, s)
	assert.Equal(t, append(paramsOf(before), "radius=0.1 alpha=1e-06", "radius=0.1 alpha=1", "radius=0.5 alpha=1", "radius=0.9 alpha=1"), paramsOf(grown))
	for k, trial := range grown.Trials {
		assert.Len(t, trial.Scores, 2)
		assert.Equal(t, trial.Params, grown.Space.At(trial.Point))
		if k < 4 {
			assert.Equal(t, before.Trials[k].Scores[0], trial.Scores[0])
		}
	}
	assert.Equal(t, 2, formatOf(t, s.Dir))
	assertOpensAs(t, grown, s.Dir)

	s.Scoring.Seeds = 3
	builds.Store(0)
	more := run(t, s)
	assert.Zero(t, builds.Load(), "the second seed is kept")
	s.Dir = ""
	assert.Equal(t, run(t, s).Ranked()[0].Scores, more.Ranked()[0].Scores)
}

func TestASearchThatHasGrownLearnsFromItsTrialsAndResumes(t *testing.T) {
	for _, sampler := range []sweep.Sampler{sweep.TPE{}, sweep.CMAES{}, sweep.Halton{}} {
		grow := func(stopAt int) *sweep.Result {
			s := minimising(func(p sweep.Params) float64 { return math.Abs(p.Float("x")-1.2) + float64(len(p.Text("w"))) },
				sweep.Linear("x", 0, 1), sweep.Choice("w", "aaa", "bb"))
			s.Dir, s.Sampler, s.Trials = t.TempDir(), sampler, 20
			before := run(t, s)
			s.Space, s.Trials = sweep.Space{sweep.Linear("x", 0, 2), sweep.Choice("w", "c", "aaa", "bb")}, 80
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			s.Progress = func(p sweep.Progress) {
				if p.Done == stopAt {
					cancel()
				}
			}
			_, _ = s.Run(ctx)
			after := run(t, s)
			assert.Equal(t, paramsOf(before), paramsOf(after)[:20])
			return after
		}
		unbroken := grow(-1)
		assert.Equal(t, unbroken, grow(41))
		assert.Len(t, unbroken.Trials, 80)
		assert.Less(t, unbroken.Ranked()[0].Score, 2.1, "%T", sampler)
	}
}

func TestATrialRunsAgainOnceItsLimitIsLifted(t *testing.T) {
	var slow atomic.Bool
	slow.Store(true)
	s := minimising(func(p sweep.Params) float64 {
		if p.Int("n") == 2 && slow.Load() {
			<-t.Context().Done()
		}
		return p.Float("n")
	}, sweep.Values("n", 1, 2))
	s.Dir, s.Timeout = t.TempDir(), 300*time.Millisecond
	run(t, s)
	slow.Store(false)
	assert.Equal(t, []sweep.Status{sweep.Complete, sweep.TimedOut}, statuses(run(t, s)))
	s.Timeout = time.Minute
	lifted := run(t, s)
	assert.Equal(t, []sweep.Status{sweep.Complete, sweep.Complete}, statuses(lifted))
	assertOpensAs(t, lifted, s.Dir)

	s = small(sweep.Values("reservoir_size", 10, 600))
	s.Dir, s.Recipe.Set = t.TempDir(), sweep.Params{{Name: "topology", Value: "dense"}, {Name: "spectral_radius", Value: "0.5"}}
	limit := debug.SetMemoryLimit(25 << 20)
	short, before := run(t, s), journal(t, s.Dir)
	run(t, s)
	debug.SetMemoryLimit(limit)
	assert.Contains(t, short.Trials[1].Reason, "memory")
	assert.Equal(t, before, journal(t, s.Dir), "the same failure is not written twice")
	assert.Equal(t, []sweep.Status{sweep.Complete, sweep.Complete}, statuses(run(t, s)))
	assert.Equal(t, 2, formatOf(t, s.Dir))
}

func TestAChangeThatNoSettingShowsIsRefused(t *testing.T) {
	path, factor := filepath.Join(t.TempDir(), "w.csv"), 1.0
	require.NoError(t, os.WriteFile(path, []byte("0,1,0\n0,0,1\n1,0.5,0\n"), 0o600))
	file := small(sweep.Values("leak_rate", 0.5, 1))
	file.Recipe.Set = sweep.Params{{Name: "reservoir_size", Value: "3"}, {Name: "topology", Value: "file"}, {Name: "topology.path", Value: path}}
	build := small(sweep.Linear("radius", 0.1, 1), sweep.Choice("kind", "a", "b"))
	build.Trials, build.Recipe = 6, sweep.Recipe{Build: func(p sweep.Params, seed uint64) (*graph.Model, error) {
		return smallModel(p.Float("radius"), map[string]float64{"a": 1e-3, "b": 1e-2 * factor}[p.Text("kind")], seed)
	}}
	function := minimising(func(p sweep.Params) float64 { return factor * p.Float("x") }, sweep.Values("x", 1, 2))

	studies := []sweep.Study{file, build, function}
	for k := range studies {
		studies[k].Dir = t.TempDir()
		assert.Equal(t, run(t, studies[k]), run(t, studies[k]))
	}
	factor = 1.01
	require.NoError(t, os.WriteFile(path, []byte("0,1,0\n0,0,1\n1,0,0.5\n"), 0o600))
	for k, s := range studies {
		s.Scoring.Seeds = 2
		before := journal(t, s.Dir)
		_, err := s.Run(t.Context())
		assert.ErrorIs(t, err, sweep.ErrOtherStudy)
		assert.ErrorContains(t, err, []string{"another model", "another model", "had loss 1, and now has 1.01"}[k])
		assert.Equal(t, before, journal(t, s.Dir))
		stored, err := sweep.Open(s.Dir)
		require.NoError(t, err)
		assert.Equal(t, 1, stored.Seeds)
	}
	studies[2].Objective.Noisy = true
	assert.False(t, slices.Contains(statuses(run(t, studies[2])), sweep.Failed))
}
