package sweep_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/trainers"
)

func journal(t *testing.T, dir string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "trials.jsonl"))
	require.NoError(t, err)
	return string(text)
}

func TestAResumedStudyIsTheUnbrokenOne(t *testing.T) {
	s := small(sweep.Linear("spectral_radius", 0, 1.5), sweep.Log("readout_alpha", 1e-8, 1))
	s.Trials, s.Prune, s.Lag = 30, true, 4
	want := run(t, s)

	s.Dir, s.Trials = t.TempDir(), 24
	ctx, cancel := context.WithCancel(t.Context())
	s.Progress = func(p sweep.Progress) {
		if p.Done == 17 {
			cancel()
		}
	}
	part, err := s.Run(ctx)
	require.ErrorIs(t, err, context.Canceled)
	before := journal(t, s.Dir)
	assert.Equal(t, len(part.Trials), strings.Count(before, "\n"))
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "trials.jsonl"), []byte(before+`{"number":24,"poi`), 0o600))

	s.Trials = 0
	assert.Equal(t, want.Trials[:24], run(t, s).Trials)
	s.Trials = 30
	assert.Equal(t, want, run(t, s))
	assert.True(t, strings.HasPrefix(journal(t, s.Dir), before))
	assert.Equal(t, 30, strings.Count(journal(t, s.Dir), "\n"))
	opened, err := sweep.Open(s.Dir)
	require.NoError(t, err)
	assert.Equal(t, want, opened)
}

func TestAFolderRefusesAnotherStudy(t *testing.T) {
	dir := t.TempDir()
	study := func() sweep.Study {
		s := small(sweep.Linear("leak_rate", 0.1, 1))
		s.Dir, s.Trials, s.Sampler = dir, 3, sweep.Grid{}
		return s
	}
	run(t, study())
	before, other := journal(t, dir), waves(300)
	other.Set(7, 0, 0)
	for want, change := range map[string]func(*sweep.Study){
		"its data sha256":                func(s *sweep.Study) { s.Data = trainers.Series(other) },
		"its data rows is 300, not 301":  func(s *sweep.Study) { s.Data = trainers.Series(waves(301)) },
		"not [leak_rate=0.1:1:log]":      func(s *sweep.Study) { s.Space[0].Log = true },
		"its seed is 1, not 2":           func(s *sweep.Study) { s.Seed = 2 },
		`factory is "classic_esn"`:       func(s *sweep.Study) { s.Recipe.Factory = "ott_esn" },
		"its recipe set":                 func(s *sweep.Study) { s.Recipe.Set = nil },
		`metric type is "nrmse"`:         func(s *sweep.Study) { s.Scoring.Metric = metrics.MAE{} },
		"washout is null, not 0":         func(s *sweep.Study) { s.Scoring.Washout = new(0) },
		"its sampler points is 3, not 2": func(s *sweep.Study) { s.Trials = 2 },
		"can only gain choices":          func(s *sweep.Study) { s.Space[0].Low = 0.2 },
		`not ["nrmse" "size"]`:           func(s *sweep.Study) { s.Scoring.Measures = []sweep.Measure{metrics.NRMSE{}, sweep.Size{}} },
	} {
		s := study()
		change(&s)
		_, err := s.Run(t.Context())
		assert.ErrorIs(t, err, sweep.ErrOtherStudy)
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, before, journal(t, dir))

	first := study()
	first.Progress = func(sweep.Progress) {
		_, err := study().Run(t.Context())
		assert.ErrorIs(t, err, sweep.ErrLocked)
	}
	run(t, first)
}

// sample is the study that made testdata/format1, when it had 8 trials.
func sample(dir string) sweep.Study {
	s := small(sweep.Linear("spectral_radius", 0, 1.5), sweep.Log("readout_alpha", 1e-8, 1), sweep.Choice("activation", "tanh", "relu"))
	s.Data = trainers.Series(column(200, func(r float64) float64 { return float64(int(r*r) % 11) }))
	s.Dir, s.Scoring.Seeds, s.Prune, s.Lag = dir, 2, true, 1
	return s
}

func copyOfSample(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	return dir
}

func TestFormat1OpensAndResumes(t *testing.T) {
	s := sample(copyOfSample(t))
	stored, err := sweep.Open(s.Dir)
	require.NoError(t, err)
	var table strings.Builder
	require.NoError(t, stored.WriteCSV(&table))
	want, err := os.ReadFile("testdata/format1.csv")
	require.NoError(t, err)
	assert.Equal(t, string(want), table.String())

	s.Trials = 10
	resumed := run(t, s)
	require.Len(t, resumed.Trials, 10)
	assert.Equal(t, stored.Trials, resumed.Trials[:8])
	assert.Equal(t, 1, formatOf(t, s.Dir), "nothing in it needs a later one")
}

func TestADamagedFolderIsRefusedAndLeftAlone(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{"study.json", `"format": 1`, `"format": 3`, "has format 3"},
		{"study.json", `"seeds": 2`, `"seeds": "x"`, "damaged"},
		{"trials.jsonl", `"number":3`, `"number":`, "line 3"},
		{"trials.jsonl", `"point":[`, `"point":[0,`, "line 1"},
	} {
		s := sample(copyOfSample(t))
		text, err := os.ReadFile(filepath.Join(s.Dir, c.file))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(s.Dir, c.file), []byte(strings.Replace(string(text), c.old, c.new, 1)), 0o600))
		before := journal(t, s.Dir)
		_, err = s.Run(t.Context())
		assert.ErrorContains(t, err, c.want)
		_, err = sweep.Open(s.Dir)
		assert.ErrorContains(t, err, c.want)
		assert.Equal(t, before, journal(t, s.Dir))
	}
}
