package cluster_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/sweep/cluster"
	"github.com/tarn-rc/tarn/validation"
)

func TestTheSameStudyLocallyAndWithOneOrThreeWorkers(t *testing.T) {
	t.Parallel()
	s := gridStudy("")
	s.Recipe = sweep.Recipe{Factory: "power_augmented", Set: sweep.Params{{Name: "reservoir_size", Value: "20"}}}
	s.Space = sweep.Space{sweep.Linear("exponent", 1, 3), sweep.Log("readout_alpha", 1e-8, 1)}
	s.Trials, s.Prune, s.Scoring.Seeds = 40, true, 2
	s.Scoring.Splitter = validation.Blocks{0.4, 0.7, 1}
	want := locally(t, s)
	for _, count := range []int{1, 3} {
		var log logLines
		// The first result is not recorded, so no more are asked for, until all have joined.
		s.Progress = func(p sweep.Progress) {
			if p.Done == 1 {
				assert.Eventually(t, func() bool { return strings.Count(log.String(), "joined") == count }, patience, 5*time.Millisecond)
			}
		}
		e, result := coordinate(t, s, cluster.Coordinator{Log: log.add})
		var workers []process
		for range count {
			workers = append(workers, start(t, role{Server: e.Server, Token: token}))
		}
		assert.Equal(t, want, result())
		for _, w := range workers {
			w.succeeds(t)
		}
	}
}

func journalLines(dir string) int {
	text, _ := os.ReadFile(filepath.Join(dir, "study", "trials.jsonl"))
	return bytes.Count(text, []byte("\n"))
}

func openGate(t *testing.T, dir string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "open"), nil, 0o600))
}

func TestAKilledWorkersTrialGoesToAnother(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	e, result := coordinate(t, gridStudy(dir), cluster.Coordinator{Lease: 2 * time.Second})
	first := start(t, role{Server: e.Server, Token: token, Dir: dir, Gated: true, Jobs: 2})
	await(t, func() bool { return files(dir, "begun-0.7-*") == 1 && journalLines(dir) == 6 })
	second := start(t, role{Server: e.Server, Token: token, Dir: dir})
	time.Sleep(2500 * time.Millisecond)
	assert.Equal(t, 7, files(dir, "begun-*"), "a live worker keeps a trial that outlasts the lease")
	first.kill(t)
	assert.Equal(t, locally(t, gridStudy("")), result())
	second.succeeds(t)
	assert.Equal(t, 8, files(dir, "begun-*"), "only the trial that was cut short ran twice")
	assert.Equal(t, 7, journalLines(dir))
}

func TestAKilledCoordinatorResumesWithItsWorkers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := start(t, role{Listen: "0", Dir: dir})
	server, made := first.endpoint(t)
	assert.GreaterOrEqual(t, len(made), 26)
	worker := start(t, role{Server: server, Token: made, Dir: dir, Gated: true, Jobs: 2})
	await(t, func() bool { return files(dir, "begun-0.7-*") == 1 && journalLines(dir) == 6 })

	status, text := start(t, role{Listen: "0", Dir: dir}).end()
	assert.Equal(t, 1, status)
	assert.Contains(t, text, "in use by another sweep")

	first.kill(t)
	// As if the kill had come between a result's arrival and its record.
	journal := filepath.Join(dir, "study", "trials.jsonl")
	lines, err := os.ReadFile(journal)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(journal, lines[:len(lines)-20], 0o600))
	openGate(t, dir)

	second := start(t, role{Listen: strings.TrimPrefix(server, "nats://"), Dir: dir})
	_, again := second.endpoint(t)
	assert.Equal(t, made, again)
	second.succeeds(t)
	worker.succeeds(t)
	got, err := sweep.Open(filepath.Join(dir, "study"))
	require.NoError(t, err)
	assert.Equal(t, locally(t, gridStudy("")), got)
	assert.Equal(t, 7, journalLines(dir))
	assert.Equal(t, 6, files(dir, "begun-0.[1-6]-*"), "no finished trial ran again")
	assert.Zero(t, files(dir, "study/.tarn-queue"))
}

func TestATrialThatKillsItsWorkersIsRecordedAsFailed(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for several leases")
	}
	t.Parallel()
	dir := t.TempDir()
	e, result := coordinate(t, gridStudy(dir), cluster.Coordinator{Lease: time.Second})
	for _, want := range []int{3, 3, 3, 0} {
		status, text := start(t, role{Server: e.Server, Token: token, Dir: dir, Fatal: true, Jobs: 3}).end()
		require.Equal(t, want, status, text)
	}
	for _, trial := range result().Trials {
		if trial.Number == 5 {
			assert.Equal(t, sweep.Failed, trial.Status)
			assert.Contains(t, trial.Reason, "in each of 3 attempts")
		} else {
			assert.Equal(t, sweep.Complete, trial.Status)
		}
	}
}

func TestAWorkerThatLeavesHandsItsTrialBack(t *testing.T) {
	t.Parallel()
	e, result := coordinate(t, gridStudy(""), cluster.Coordinator{Attempts: 1, Lease: time.Hour})
	for range 2 {
		ctx, leave := context.WithCancel(t.Context())
		stuck := sweep.Recipe{Factory: "own", Build: func(sweep.Params, uint64) (*graph.Model, error) {
			leave()
			<-t.Context().Done()
			return nil, errors.New("too late")
		}}
		err := cluster.Worker{Endpoint: e, Recipes: []sweep.Recipe{stuck}, Local: sweep.Local{Workers: 1}}.Run(ctx)
		require.ErrorIs(t, err, context.Canceled)
	}
	require.NoError(t, cluster.Worker{Endpoint: e, Recipes: []sweep.Recipe{role{}.recipe()}}.Run(t.Context()))
	assert.Equal(t, locally(t, gridStudy("")), result())
}

func TestUnfitWorkersAreRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	var log logLines
	e, result := coordinate(t, gridStudy(""), cluster.Coordinator{Log: log.add})
	for want, r := range map[string]role{
		"the token is wrong":          {Token: "another"},
		"there is no token":           {},
		"version is v0.0.1, and the ": {Token: token, Version: "v0.0.1"},
	} {
		r.Server = e.Server
		status, text := start(t, r).end()
		assert.Equal(t, 1, status)
		assert.Contains(t, text, want)
	}
	err := cluster.Worker{Endpoint: e}.Run(t.Context())
	assert.ErrorIs(t, err, cluster.ErrRefused)
	assert.ErrorContains(t, err, `factory "own" is a Go function that this worker does not have`)
	log.await(t, err.Error())

	start(t, role{Server: e.Server, Token: token}).succeeds(t)
	assert.Equal(t, locally(t, gridStudy("")), result())
}

func TestFiftyMegabytesReachTheWorkers(t *testing.T) {
	if testing.Short() {
		t.Skip("it is the slowest")
	}
	t.Parallel()
	s := sweep.Study{
		Recipe: sweep.Recipe{Factory: "classic_esn", Set: sweep.Params{{Name: "reservoir_size", Value: "8"}}},
		Space:  sweep.Space{sweep.Values("leak_rate", 0.5, 1)}, Data: waves(200_000, 16), Scoring: sweep.Scoring{Folds: 1},
	}
	s.Data[0].Targets = map[string]mat.Matrix{"output": waves(200_001, 16)[0].Inputs.(*mat.Dense).Slice(1, 200_001, 0, 16)}
	e, result := coordinate(t, s, cluster.Coordinator{})
	worker := start(t, role{Server: e.Server, Token: token})
	assert.Equal(t, locally(t, s), result())
	worker.succeeds(t)
}

func TestOtherWorkWithLargeAnswersAndErrors(t *testing.T) {
	t.Parallel()
	done := make(chan error, 1)
	repeat := func(ctx context.Context, setup []byte) (cluster.Handler, error) {
		return func(_ context.Context, task []byte) ([]byte, error) {
			if len(task) == 0 {
				return nil, errors.New("an empty task")
			}
			return bytes.Repeat(setup, len(task)), nil
		}, ctx.Err()
	}
	q, err := cluster.Coordinator{Listen: "0", Endpoint: cluster.Endpoint{Token: token}, Ready: func(e cluster.Endpoint) {
		go func() {
			done <- cluster.Worker{Endpoint: e, Kinds: map[string]cluster.Kind{"repeat": repeat}}.Run(t.Context())
		}()
	}}.Open(t.Context(), cluster.Work{Kind: "repeat", Setup: bytes.Repeat([]byte("ab"), 500)})
	require.NoError(t, err)
	answer, err := q.Do(t.Context(), make([]byte, 3000))
	require.NoError(t, err)
	assert.True(t, bytes.Equal(bytes.Repeat([]byte("ab"), 1_500_000), answer))
	_, err = q.Do(t.Context(), nil)
	assert.EqualError(t, err, "an empty task")
	require.NoError(t, q.Close())
	require.NoError(t, <-done)
}
