package cluster_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/sweep/cluster"
)

// A limit on the size of the coordinator's files stands in for a full disk.
func TestAListenerThatCannotWriteEndsWithTheCauseAndLosesNoTrial(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	coordinator := start(t, role{Listen: "0", Dir: dir})
	server, made := coordinator.endpoint(t)
	worker := gatedWorker(t, cluster.Endpoint{Server: server, Token: made}, dir, nil)
	journal, err := os.Stat(filepath.Join(dir, "study", "trials.jsonl"))
	require.NoError(t, err)
	// That leaves room for a seventh trial in the journal, but not in the queue, which adds headers.
	limit := uint64(journal.Size()) * 5 / 4
	require.NoError(t, unix.Prlimit(coordinator.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: limit, Max: limit}, nil))
	openGate(t, dir)
	assert.ErrorContains(t, worker(), "file too large")
	coordinator.end()

	got, err := sweep.Open(filepath.Join(dir, "study"))
	require.NoError(t, err)
	assert.Equal(t, locally(t, gridStudy("")), got, "the result that could not be stored is recorded")
}
