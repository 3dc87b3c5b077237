package main

import (
	"bufio"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// listening is a command that waits for workers on a free port of loopback.
type listening struct {
	folder
	cmd           *exec.Cmd
	out           *strings.Builder
	log           *bufio.Reader
	token, server string
}

func (f folder) listen(line string) listening {
	f.Setenv(tokenVariable, "")
	l := listening{folder: f, cmd: f.command(line + " --listen 0"), out: &strings.Builder{}}
	l.cmd.Stdout = l.out
	log, err := l.cmd.StderrPipe()
	require.NoError(f, err)
	require.NoError(f, l.cmd.Start())
	limit := time.AfterFunc(time.Minute, func() { _ = l.cmd.Process.Kill() })
	f.Cleanup(func() { limit.Stop(); _ = l.cmd.Process.Kill(); _ = l.cmd.Wait() })
	for l.log = bufio.NewReader(log); l.token == ""; {
		text, err := l.log.ReadString('\n')
		require.NoError(f, err)
		_, text, _ = strings.Cut(strings.TrimSpace(text), tokenVariable+"=")
		l.token, l.server, _ = strings.Cut(text, " tarn worker --server ")
	}
	require.Contains(f, l.server, "nats://127.0.0.1:")
	return l
}

// serve runs a worker, in a folder without the data, until the work ends.
func (l listening) serve() outcome {
	l.Setenv(tokenVariable, l.token)
	assert.Contains(l, newFolder(l.T).ok("worker --wait 30s --server "+l.server).log, "the work has ended")
	log, _ := io.ReadAll(l.log)
	_ = l.cmd.Wait()
	return outcome{l.T, l.out.String(), string(log), l.cmd.ProcessState.ExitCode()}
}

func TestAWorkerGivesTheLocalSweep(t *testing.T) {
	f := newFolder(t)
	f.write("y.csv", twoWaves(300))
	line := "sweep y.csv --param leak_rate=0.1:1 --param readout_alpha=1e-8:1:log --trials 20 --horizon 5 --metric valid_time,threshold=0.01" + small
	l := f.listen(line + " --study s")
	f.fails(1, "worker --server "+l.server, "there is no token")
	t.Setenv(tokenVariable, "wrong")
	f.fails(1, "worker --server "+l.server, "the token is wrong")
	f.fails(1, line+" --study s --listen 0", "in use by another sweep")
	o := l.serve()
	assert.Equal(t, f.ok(line).out, o.out)
	assert.Contains(t, o.log, "joined for trials")

	f.fails(2, line+" --listen 0 --server nats://127.0.0.1:1", "not both")
	f.fails(2, line+" --listen nowhere", "want PORT or HOST:PORT")
	f.fails(2, line+" --lease 1s", "needs --listen or --server")
	f.fails(2, line+" --listen 0 --workers 2", "to 'tarn worker'")
	f.fails(2, "worker --server http://127.0.0.1:1", "must be a URL")
}

func TestWorkersGiveTheLocalForecastOfManySeries(t *testing.T) {
	f, d := newFolder(t), noise(600)
	f.write("linear.yaml", linear)
	f.write("shops.csv", table("shop,y,d", 600, func(i int) []any {
		if i%100 >= 97 {
			return []any{"abcdef"[i/100 : i/100+1], "", d[i]}
		}
		return []any{"abcdef"[i/100 : i/100+1], float64(i/100) + d[i] + d[599-i]/10, d[i]}
	}))
	for _, design := range []string{" --spec linear.yaml --set output.objective.alpha=3", " --effort quick --season 7.123456789 --level 80,97.123456789 --seed 7"} {
		line := "forecast shops.csv --id shop --drivers d --horizon 3" + design
		o := f.listen(line).serve()
		require.Zero(t, o.status, o.log)
		assert.Equal(t, f.ok(line).out, o.out)
		assert.Len(t, o.numbers("y"), 18)
	}
	f.ok("fit shops.csv --id shop --drivers d --spec linear.yaml --out m.tarn")
	f.write("future.csv", table("shop,d", 24, func(i int) []any { return []any{"abcdef"[i/4 : i/4+1], d[i]} }))
	saved := "forecast shops.csv --model m.tarn --future future.csv --horizon 4 --level 90 --washout 0 --timezone Europe/Berlin"
	assert.Equal(t, f.ok(saved).out, f.listen(saved).serve().out)

	o := f.listen("forecast shops.csv --id shop --horizon 3 --washout 500" + small).serve()
	assert.Equal(t, 1, o.status)
	assert.Contains(t, o.log, `series "a": `)
}

func TestTheNextForecastClearsTheTableThatAKilledOneLeft(t *testing.T) {
	f, temporary := newFolder(t), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	stores := func() []string {
		names, err := filepath.Glob(filepath.Join(temporary, "tarn-queue-*"))
		require.NoError(t, err)
		return names
	}
	f.write("y.csv", twoWaves(300))
	line := "forecast y.csv --horizon 3" + small
	live := f.listen(line)
	inUse := stores()
	killed := f.listen(line)
	require.NoError(t, killed.cmd.Process.Kill())
	_ = killed.cmd.Wait()
	require.Len(t, stores(), 2)

	require.Zero(t, f.listen(line).serve().status)
	assert.Equal(t, inUse, stores())
	require.Zero(t, live.serve().status)
	assert.Empty(t, stores())
}
