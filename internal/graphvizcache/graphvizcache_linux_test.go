package graphvizcache_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/viz"
)

// TestChild is the program that the other tests start.
func TestChild(t *testing.T) {
	want, started := os.LookupEnv("WANT_TMPDIR")
	if !started {
		t.Skip("runs in a process of its own")
	}
	if os.Getenv("DENY_EXECUTE") != "" { // as systemd's MemoryDenyWriteExecute does
		if unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0) != nil {
			t.Skip("the kernel is older than 6.3")
		}
		require.NoError(t, unix.Exec(os.Args[0], os.Args, []string{"WANT_TMPDIR=", "HOME=" + os.Getenv("HOME")}))
	}
	got, set := os.LookupEnv("TMPDIR")
	assert.Equal(t, want, got)
	assert.Equal(t, want != "", set)
	model, err := factories.ClassicESN{Base: factories.Base{FeedbackSize: 1, OutputSize: 1}}.Build(1)
	require.NoError(t, err)
	assert.NoError(t, viz.SVG(io.Discard, model))
}

// draw runs TestChild after a shell command.
func draw(t *testing.T, before string, env ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("compiles Graphviz")
	}
	child := exec.CommandContext(t.Context(), "/bin/sh", "-c", before+`; exec "$0" -test.run=^TestChild$`, os.Args[0])
	child.Env = append([]string{"WANT_TMPDIR="}, env...)
	out, err := child.CombinedOutput()
	require.NoError(t, err, "%s: %.2000s", env, out)
}

func TestNoStateOfTheCacheStopsAProgram(t *testing.T) {
	shared, home := t.TempDir(), t.TempDir()
	env := []string{"HOME=" + home, "TMPDIR=" + shared, "WANT_TMPDIR=" + shared}
	const noRoom = "ulimit -f 64"
	cached := func() []string {
		files, err := filepath.Glob(home + "/.cache/tarn-*/*/go-graphviz/*/*")
		require.NoError(t, err)
		return files
	}
	draw(t, "true", env...)
	assert.NoDirExists(t, filepath.Join(shared, "go-graphviz"))
	require.Len(t, cached(), 1)
	draw(t, noRoom, env...)
	require.Len(t, cached(), 1, "an intact cache needs no room")

	require.NoError(t, os.Truncate(cached()[0], 1000))
	draw(t, noRoom, env...)
	left, err := filepath.Glob(home + "/.cache/tarn-*/*")
	require.NoError(t, err)
	assert.Empty(t, left, "the damaged cache is gone, and there was no room for another")
}

func TestDrawsWithNoHomeOrExecutableMemory(t *testing.T) {
	draw(t, "true", "HOME="+os.DevNull, "DENY_EXECUTE=1")
}
