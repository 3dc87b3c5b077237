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
func limitFiles(t *testing.T, p process, bytes int64) {
	t.Helper()
	require.NoError(t, unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(bytes), Max: uint64(bytes)}, nil))
}

func TestAListenerThatCannotWriteEndsWithTheCauseAndLosesNoTrial(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	coordinator := start(t, role{Listen: "0", Dir: dir})
	server, made := coordinator.endpoint(t)
	worker := gatedWorker(t, cluster.Endpoint{Server: server, Token: made}, dir, nil)
	journal, err := os.Stat(filepath.Join(dir, "study", "trials.jsonl"))
	require.NoError(t, err)
	// That leaves room for a seventh trial in the journal, but not in the queue, which adds headers.
	limitFiles(t, coordinator, journal.Size()*5/4)
	openGate(t, dir)
	assert.ErrorContains(t, worker(), "file too large")
	coordinator.end()

	got, err := sweep.Open(filepath.Join(dir, "study"))
	require.NoError(t, err)
	assert.Equal(t, locally(t, gridStudy("")), got, "the result that could not be stored is recorded")
}

func TestAResultThatTheStudyCannotRecordStaysInTheQueue(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	coordinator := start(t, role{Listen: "0", Dir: dir})
	server, made := coordinator.endpoint(t)
	worker := gatedWorker(t, cluster.Endpoint{Server: server, Token: made}, dir, nil)
	limitFiles(t, coordinator, 60_000)
	// For a while the journal is past the limit, and the queue's files are not.
	path := filepath.Join(dir, "study", "trials.jsonl")
	journal, err := os.Stat(path)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(path, 60_000))
	openGate(t, dir)
	status, text := coordinator.end()
	assert.Equal(t, 1, status)
	assert.Contains(t, text, "trials.jsonl: file too large")
	assert.NoError(t, worker())
	require.NoError(t, os.Truncate(path, journal.Size()))

	start(t, role{Listen: "0", Dir: dir}).succeeds(t) // with no worker
	assert.Equal(t, 7, journalLines(dir))
	assert.Zero(t, files(dir, "study/.tarn-queue"))
}
