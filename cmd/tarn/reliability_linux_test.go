package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// printers has a command line that prints a result for each verb that can.
var printers = []string{
	"forecast wave.csv --model m.tarn --horizon 5", "predict wave.csv --model m.tarn", "backtest wave.csv --horizon 5" + small,
	"sweep wave.csv --horizon 5 --param leak_rate=0.5,1" + small, "fit wave.csv --json --out n.tarn" + small,
	"graph --model m.tarn --out -", "inspect m.tarn", "generate lorenz --steps 5", "list", "--version", "--help", "help fit", "completion bash",
}

// shell runs a script in which tarn is the command, and returns its status and errors.
func (f folder) shell(script string) (int, string) {
	var log bytes.Buffer
	cmd := exec.Command("sh", "-c", `tarn() { "$0" "$@"; }; `+script, binary)
	cmd.Dir, cmd.Stderr = f.dir, &log
	_ = cmd.Run()
	return cmd.ProcessState.ExitCode(), log.String()
}

func closedPipe(t *testing.T) *os.File {
	r, w, err := os.Pipe()
	require.NoError(t, errors.Join(err, r.Close()))
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func TestOutputThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	f := waves(t)
	for _, line := range printers {
		status, log := f.shell("tarn " + line + " >/dev/full")
		assert.Equal(t, 1, status, line)
		assert.Contains(t, log, "no space left", line)

		var errs bytes.Buffer
		cmd := f.command(line + " --quiet")
		cmd.Stdout, cmd.Stderr = closedPipe(t), &errs
		_ = cmd.Run()
		assert.Equal(t, 141, cmd.ProcessState.ExitCode(), line)
		assert.Empty(t, errs.String(), line)
	}
}

func TestAClosedLogLosesNoResult(t *testing.T) {
	t.Parallel()
	f := waves(t)
	cmd := f.command("predict wave.csv --model m.tarn --out next.csv")
	cmd.Stderr = closedPipe(t)
	require.NoError(t, cmd.Run())
	assert.Equal(t, []string{"m.tarn", "next.csv", "wave.csv"}, f.files())
}

// A limit on the size of files fails a write as a full disk does, in an empty
// cache folder too.
func TestAFullDiskKeepsTheOldFile(t *testing.T) {
	t.Parallel()
	f := waves(t)
	f.write("old.csv", "precious")
	status, log := f.shell("export XDG_CACHE_HOME=" + t.TempDir() + "; trap '' XFSZ; ulimit -f 2; tarn predict wave.csv --model m.tarn --out old.csv")
	assert.Equal(t, 1, status)
	assert.Contains(t, log, "write old.csv: file too large")
	assert.Equal(t, "precious", f.read("old.csv"))
	assert.Equal(t, []string{"m.tarn", "old.csv", "wave.csv"}, f.files())
}

func TestWhatAFileHeldIsKept(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("log.csv", "precious\n")
	status, _ := f.shell("tarn generate lorenz --steps 1 --out /dev/stdout >>log.csv")
	assert.Zero(t, status)
	assert.Contains(t, f.read("log.csv"), "precious\nx,y,z\n")
	if os.Getuid() != 0 { // whom no permission stops
		status, log := f.shell("chmod 444 log.csv; tarn generate lorenz --steps 1 --out log.csv")
		assert.Equal(t, 1, status)
		assert.Contains(t, log, "cannot write log.csv: permission denied")
	}
}

func TestAHangUpLeavesNoPartialFile(t *testing.T) {
	t.Parallel()
	f := waves(t)
	cmd := f.command("predict - --model m.tarn --out next.csv")
	in, err := cmd.StdinPipe()
	require.NoError(t, errors.Join(err, cmd.Start()))
	_, err = in.Write([]byte(strings.Repeat("0.5\n", 1<<16))) // more than a pipe holds, so it has begun
	require.NoError(t, errors.Join(err, cmd.Process.Signal(syscall.SIGHUP), in.Close()))
	_ = cmd.Wait()
	for _, name := range f.files() {
		assert.NotContains(t, name, ".next")
	}
}

func TestAJobOverAUlimitIsRefused(t *testing.T) {
	t.Parallel()
	status, log := newFolder(t).shell("ulimit -v 4000000; tarn generate lorenz --steps 170000000")
	assert.Equal(t, 1, status)
	assert.Contains(t, log, "needs 4.08 GB of memory")
}
