// Package studytest checks that an example's study is the same however it is run.
package studytest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/sweep/cluster"
)

const asExample = "TARN_TEST_EXAMPLE"

// Main lets a copy of the test program be the example.
func Main(m *testing.M, example func()) {
	if os.Getenv(asExample) == "" {
		os.Exit(m.Run())
	}
	example()
}

// Check runs the example unbroken, again with a kill in the middle, and its study on
// two workers. All must agree, to the last byte of the table and plots.
func Check(t *testing.T, study sweep.Study) *sweep.Result {
	t.Helper()
	unbroken, broken := t.TempDir(), t.TempDir()
	require.NoError(t, example(t, unbroken).Run())
	want, err := sweep.Open(filepath.Join(unbroken, study.Dir))
	require.NoError(t, err)

	killed := example(t, broken)
	require.NoError(t, killed.Start())
	assert.Eventually(t, func() bool {
		part, err := sweep.Open(filepath.Join(broken, study.Dir))
		return err == nil && len(part.Trials) >= len(want.Trials)/3
	}, time.Minute, time.Millisecond)
	_, _ = killed.Process.Kill(), killed.Wait()
	part, err := sweep.Open(filepath.Join(broken, study.Dir))
	require.NoError(t, err)
	t.Logf("killed after %d of %d trials", len(part.Trials), len(want.Trials))
	require.NoError(t, example(t, broken).Run())
	assert.Equal(t, outputs(t, filepath.Join(unbroken, study.Dir)), outputs(t, filepath.Join(broken, study.Dir)))

	assert.Equal(t, want, onTwoWorkers(t, study))
	return want
}

func example(t *testing.T, dir string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), asExample+"=1"), os.Stderr
	return cmd
}

// outputs reads a folder but for its journal, whose lines are in the order of finishing.
func outputs(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		if extension := filepath.Ext(entry.Name()); extension == ".csv" || extension == ".svg" || extension == ".json" {
			text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			require.NoError(t, err)
			files[entry.Name()] = string(text)
		}
	}
	require.Contains(t, files, "results.csv")
	return files
}

func onTwoWorkers(t *testing.T, study sweep.Study) *sweep.Result {
	t.Helper()
	var workers errgroup.Group
	study.Dir, study.Runner = "", cluster.Coordinator{Listen: "127.0.0.1:0", Ready: func(e cluster.Endpoint) {
		for range 2 {
			workers.Go(func() error {
				return cluster.Worker{Endpoint: e, Local: sweep.Local{Workers: 1}, Objectives: []sweep.Objective{study.Objective}}.Run(t.Context())
			})
		}
	}}
	result, err := study.Run(t.Context())
	require.NoError(t, err)
	require.NoError(t, workers.Wait())
	return result
}
