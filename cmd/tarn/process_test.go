package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func waves(t *testing.T) folder {
	f := newFolder(t)
	f.write("wave.csv", table("date,x", 300, func(i int) []any { return []any{day(i), wave(i)} }))
	f.ok("fit wave.csv --set readout_alpha=1e-3 --out m.tarn" + small)
	return f
}

func TestPredictAnswersEachRowBeforeTheNext(t *testing.T) {
	f := waves(t)
	for _, lines := range [][]string{
		{"date,x\n" + day(0) + ",0.5", day(1) + ",0.7", day(2) + ",", day(5) + ",-0.2", day(6) + ",NA", day(7) + ",0.1"},
		{"1", "0", "nan", "-0.5"},
	} {
		cmd := f.command("predict - --model m.tarn")
		in, badIn := cmd.StdinPipe()
		out, badOut := cmd.StdoutPipe()
		require.NoError(t, errors.Join(badIn, badOut, cmd.Start()))
		answers, got := bufio.NewReader(out), ""
		for i, line := range lines {
			_, err := fmt.Fprintln(in, line)
			for strings.Count(got, "\n") < i+2 && err == nil { // waits for ever if the answer does
				line, err = answers.ReadString('\n')
				got += line
			}
			require.NoError(t, err)
		}
		require.NoError(t, errors.Join(in.Close(), cmd.Wait()))
		f.write("same.csv", strings.Join(lines, "\n"))
		assert.Equal(t, f.ok("predict same.csv --model m.tarn").out, got)
	}
	o := f.pipe("x\n1\n0.5\noops\n", "predict - --model m.tarn")
	assert.Equal(t, 1, o.status)
	assert.Len(t, o.texts("x"), 2)
	assert.Contains(t, o.log, `line 4, column "x": "oops"`)
}

func TestAnInterruptLeavesNoPartialFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot send it there")
	}
	f := waves(t)
	f.write("old.csv", "precious")
	before := f.files()
	for _, line := range []string{
		"forecast wave.csv --factory ott_esn --set reservoir_size=2000 --horizon 10000000 --out old.csv",
		"predict - --model m.tarn --out old.csv",
	} {
		cmd := f.command(line)
		in, badIn := cmd.StdinPipe()
		log, badLog := cmd.StderrPipe()
		require.NoError(t, errors.Join(badIn, badLog, cmd.Start()))
		_, _ = io.WriteString(in, "0.5\n0.7\n")
		_, err := bufio.NewReader(log).ReadString('\n') // a notice shows that it has begun
		if strings.HasPrefix(line, "predict") {
			require.Eventually(t, func() bool { return strings.Contains(f.read("old.csv"), "\n2,") }, time.Minute, time.Millisecond)
		}
		require.NoError(t, errors.Join(err, cmd.Process.Signal(os.Interrupt)))
		_ = cmd.Wait()
		assert.Equal(t, 130, cmd.ProcessState.ExitCode(), line)
		assert.Equal(t, before, f.files())
		if strings.HasPrefix(line, "forecast") {
			assert.Equal(t, "precious", f.read("old.csv"))
		}
	}
	assert.Equal(t, 3, strings.Count(f.read("old.csv"), "\n"), "a stream's answers are kept")
}

func TestMistakes(t *testing.T) {
	f := waves(t)
	data := f.read("wave.csv")
	for line, message := range map[string]string{
		"forcast":                                     "forecast",
		"forecast --horizon 1":                        "takes one argument",
		"forecast wave.csv" + small:                   "--horizon is required",
		"forecast wave.csv --horizon x":               "invalid argument",
		"forecast wave.csv --horizon 0":               "want 1 to 10000000",
		"forecast wave.csv --horizon 1 --factory ott": "ott_esn",
		"forecast wave.csv --horizon 1 --set spectral_raduis=1" + small: `did you mean "spectral_radius"`,
		"forecast wave.csv --horizon 1 --set leak_rate=2" + small:       "at most 1",
		"forecast wave.csv --horizon 1 --set feedback_size=2" + small:   "widths come from the data",
		"forecast wave.csv --horizon 1 --plot a.jpg" + small:            "svg",
		"forecast wave.csv --horizon 1 --out ./wave.csv" + small:        "is an input",
		"forecast wave.csv --horizon 1 --model m.tarn" + small:          "does not go with --model",
		"predict wave.csv --model m.tarn --out m.tarn":                  "is an input",
		"predict wave.csv --model m.tarn --timezone Mars":               "unknown time zone",
		"fit wave.csv --out n.tarn --label x" + small:                   "--id",
		"fit wave.csv --out n.tarn --factory classifier":                "--label",
		"generate lorentz --steps 5":                                    `did you mean "lorenz"`,
		"graph --out g.jpg" + small:                                     ".svg",
		"list factory":                                                  `did you mean "factories"`,
	} {
		f.fails(2, line, message)
	}
	f.fails(1, "forecast absent.csv --horizon 1"+small, "absent.csv")
	f.fails(1, "forecast wave.csv --horizon 1 --out absent/next.csv"+small, "cannot write")
	f.fails(1, "inspect wave.csv", "wave.csv")
	assert.Equal(t, []string{"m.tarn", "wave.csv"}, f.files())
	assert.Equal(t, data, f.read("wave.csv"))
}

func TestAJobTooLargeIsRefusedWithItsSize(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "8GiB")
	f := newFolder(t)
	f.write("long.csv", table("x", 140_000, func(i int) []any { return []any{i % 7} }))
	f.fails(1, "fit long.csv --factory ott_esn --set reservoir_size=130000 --out m.tarn", "fitting 130001 features and a target of width 1 needs 270 GB")
	f.write("wide.csv", strings.Repeat(strings.Repeat("5,", 20_000)+"7\n", 3))
	f.fails(1, "forecast wide.csv --horizon 1", "tuning 20001 columns together needs 25.6 GB")
}

func TestHelpAndListings(t *testing.T) {
	f := newFolder(t)
	verbs := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(f.ok("--help").out, -1)
	require.GreaterOrEqual(t, len(verbs), 12)
	for _, verb := range verbs {
		name := verb[1]
		if name == "help" || name == "completion" { // cobra's own
			continue
		}
		assert.Regexp(t, `Examples:\n  (\w+=\S+ )?tarn `+name, f.ok(name+" --help").out)
	}
	assert.Contains(t, f.ok("--version").out, "kernels")
	assert.Contains(t, f.ok("completion bash").out, "__start_tarn")
	assert.Contains(t, f.ok("__complete forecast --factory ott_esn --set spe").out, "spectral_radius=")
	assert.Regexp(t, `(?s)factories .*ott_esn.*nodes .*topologies .*objectives .*systems .*lorenz`, f.ok("list").out)
	assert.Regexp(t, `(?s)tolerance +- .*folds +- `, f.ok("list ridge").out, "a zero that is not legal is no default")
	assert.Regexp(t, `state_noise +0 `, f.ok("list esn_layer").out)
	assert.Regexp(t, `spectral_radius +0\.9 `, f.ok("list factories").out)
	assert.Contains(t, f.ok("list lorenz --json").out, `"default": "28"`)
}
