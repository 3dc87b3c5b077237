package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/sweep"
)

func twoWaves(rows int) string {
	return table("y", rows, func(i int) []any { return []any{math.Sin(0.3*float64(i)) + 0.5*math.Sin(0.11*float64(i))} })
}

func TestSweepRanksResumesAndSavesTheBest(t *testing.T) {
	f := newFolder(t)
	f.write("y.csv", twoWaves(400))
	line := "sweep y.csv" + small + " --param spectral_radius=0.1:1.2 --param readout_alpha=1e-8:1:log --horizon 10 --seeds 2 --holdout 0.1"
	first := f.ok(line + " --study s --trials 20 --workers 1")
	assert.True(t, slices.IsSorted(first.numbers("score")))
	assert.Len(t, first.texts("seed_2"), 20)
	assert.Contains(t, first.log, "on the holdout: nrmse")
	assert.Equal(t, first.out, f.read("s/results.csv"))
	for _, name := range []string{"progress", "parameters", "heat-1-2"} {
		assert.Contains(t, f.read("s/"+name+".svg"), "nrmse")
	}

	more := f.ok(line + " --study s --trials 24 --out s/best.tarn")
	assert.Contains(t, more.log, "ran 4 trials")
	assert.Equal(t, f.ok(line+" --trials 24 --workers 3").out, more.out)
	best := " --set spectral_radius=" + more.texts("spectral_radius")[0] + " --set readout_alpha=" + more.texts("readout_alpha")[0]
	assert.Equal(t, f.ok("forecast y.csv --horizon 5"+small+best).out, f.ok("forecast y.csv --horizon 5 --model s/best.tarn").out)

	var result sweep.Result
	require.NoError(t, json.Unmarshal([]byte(f.ok(line+" --study s --json").out), &result))
	assert.InDelta(t, more.numbers("score")[0], result.Trials[0].Score, 0)
	f.write("y.csv", twoWaves(401))
	f.fails(1, line+" --study s", "its data rows is 400, not 401")
}

func TestSweepOfEveryKindOfModel(t *testing.T) {
	f, d := newFolder(t), noise(300)
	f.write("linear.yaml", linear)
	y := 0.0
	f.write("driven.csv", table("y,d", 300, func(i int) []any { y = 0.5*y + d[i]; return []any{y, d[i]} }))
	o := f.ok("sweep driven.csv --spec linear.yaml --drivers d --param output.objective.alpha=1e3,1e-9 --metric r2 --horizon 5")
	assert.Equal(t, []string{"2", "1"}, o.texts("trial"))
	assert.InDelta(t, 1, o.numbers("score")[0], 1e-9)

	o = f.ok("sweep driven.csv --targets y --factory classic_esn --param reservoir_size=2:30 --sampler grid,points=3 --out y.tarn")
	assert.ElementsMatch(t, []string{"2", "16", "30"}, o.texts("reservoir_size"))
	assert.Less(t, o.numbers("score")[0], 0.1)
	assert.Len(t, f.ok("predict driven.csv --model y.tarn").numbers("y"), 300)

	f.write("takes.csv", table("take,kind,x", 600, func(i int) []any {
		return []any{i / 20, "ab"[i/300 : i/300+1], d[i%300]/10 + float64(i/300)}
	}))
	o = f.ok("sweep takes.csv --id take --label kind --factory classifier --set reservoir_size=10 --param pooling=last,mean --out kind.tarn")
	assert.Contains(t, o.log, "accuracy 1,")
	assert.Equal(t, "b", f.ok("predict takes.csv --model kind.tarn").texts("label")[29])

	f.write("shops.csv", table("shop,y", 400, func(i int) []any {
		return []any{"ab"[i/200 : i/200+1], (2 + math.Sin(float64(i))) * float64(1+999*(i/200))}
	}))
	f.ok("sweep shops.csv --id shop --horizon 5 --param leak_rate=0.5,1 --out shops.tarn" + small)
	assert.InEpsilon(t, 1000*(2+math.Sin(400)), f.ok("forecast shops.csv --horizon 1 --model shops.tarn").numbers("y")[1], 0.01)
}

func TestSweepRefusesMistakes(t *testing.T) {
	f := newFolder(t)
	f.write("y.csv", twoWaves(100))
	for flags, message := range map[string]string{
		"--param spectral_raduis=0:1":              `did you mean "spectral_radius"`,
		"--param leak_rate=0.1:7":                  "leak_rate is 7",
		"--param leak_rate=1:0.1":                  "the lower first",
		"--param reservoir_size=5,6":               "both set and searched",
		"--param driver_scale=0.1,1":               "no effect in any trial",
		"--param leak_rate=1 --metric sise":        `did you mean "size"`,
		"--param leak_rate=1 --trials 0":           "--trials is 0",
		"--param leak_rate=1 --holdout -1":         "holdout is -1",
		"--param leak_rate=1 --sampler tp":         `did you mean "tpe"`,
		"--param leak_rate=1 --metric mae,dt=1":    `unknown setting "dt"`,
		"--param leak_rate=1 --out y.csv":          "would hold a model",
		"--param leak_rate=1 --out s/trials.jsonl": "would hold a model",
	} {
		f.fails(2, "sweep y.csv --study s"+small+" "+flags, message)
	}
	f.fails(1, "sweep y.csv --study s --param leak_rate=1 --horizon 90"+small, "it needs 180")
	assert.Equal(t, []string{"y.csv"}, f.files())
	f.write("results.csv", "mine")
	f.fails(2, "sweep y.csv --study . --param leak_rate=1"+small, "belongs to no study")

	o := f.pipe("", "sweep y.csv --param leak_rate=1 --washout 500 --set readout_alpha=1"+small)
	assert.Equal(t, 1, o.status)
	assert.Equal(t, []string{"failed"}, o.texts("status"))
	assert.Contains(t, o.log, "no trial is complete")
}

func TestASweepSurvivesAKill(t *testing.T) {
	f := newFolder(t)
	f.write("y.csv", twoWaves(300))
	line := "sweep y.csv --param leak_rate=0.1:1 --set readout_alpha=1e-6 --horizon 5 --trials 60 --prune" + small
	killed := f.command(line + " --study s")
	require.NoError(t, killed.Start())
	assert.Eventually(t, func() bool {
		result, err := sweep.Open(filepath.Join(f.dir, "s"))
		return err == nil && len(result.Trials) >= 20
	}, time.Minute, time.Millisecond)
	_, _ = killed.Process.Kill(), killed.Wait()
	before := f.read("s/trials.jsonl")
	assert.Equal(t, f.ok(line).out, f.ok(line+" --study s").out)
	assert.True(t, strings.HasPrefix(f.read("s/trials.jsonl"), before[:strings.LastIndex(before, "\n")]))
	assert.Equal(t, 60, strings.Count(f.read("s/trials.jsonl"), "\n"))
}

func TestSweepOfSeveralScoresAndAConditionalSetting(t *testing.T) {
	f := newFolder(t)
	f.write("y.csv", twoWaves(300))
	line := "sweep y.csv --factory classic_esn --set readout_alpha=1e-6 --horizon 5 --folds 1 --seeds 3 --study s --metric nrmse --metric size,count=state" +
		" --param topology=sparse,watts_strogatz --param topology.rewire=0.1,0.5,0.9 --param reservoir_size=12"
	assert.ElementsMatch(t, []string{"", "0.1", "0.5", "0.9"}, f.ok(line).texts("topology.rewire"))

	grown := f.ok(line + ",24,48 --log-score")
	assert.Contains(t, grown.log, "ran 8 trials")
	assert.Regexp(t, `(?s)median over 3 seeds.*seeds' scatter.*Pareto front has 3 trials.*importance: reservoir_size`, grown.log)
	assert.Equal(t, grown.numbers("reservoir_size"), grown.numbers("size"))
	assert.Equal(t, "true", grown.texts("front")[0])
	assert.Contains(t, f.read("s/pareto.svg"), ">size<")
	assert.Contains(t, f.read("s/importance.svg"), ">topology.rewire<")

	var found struct {
		Importances []sweep.Importance
		Lead        sweep.Lead
		Trials      []struct {
			Median float64
			Front  bool
		}
	}
	require.NoError(t, json.Unmarshal([]byte(f.ok(line+",24,48 --json").out), &found))
	assert.Greater(t, found.Importances[2].Share, 0.5)
	assert.Positive(t, found.Lead.Scatter)
	assert.InDelta(t, grown.numbers("median")[0], found.Trials[0].Median, 0)
	assert.True(t, found.Trials[0].Front)
}

// Commit fc165e7 wrote the folders, with these flags.
func TestReleasedStudiesResume(t *testing.T) {
	const studies = "testdata/studies"
	for name, c := range map[string]struct {
		flags, ran string
		format     int
	}{
		"objective":   {"--set readout_objective=elastic_net --param readout_objective.l1_ratio=0.2,0.8", "ran 0 trials", 1},
		"no_effect":   {"--set bias=false --param bias_scale=0.1,1", "ran 0 trials", 1},
		"conditional": {"--param topology=watts_strogatz,sparse --param topology.rewire=0.1,0.5", "ran 2 trials", 2},
		"valid_time":  {"--param leak_rate=0.1:1 --metric valid_time --trials 14", "ran 2 trials", 1},
		"timed_out":   {"--param leak_rate=0.1:1 --sampler grid", "ran 2 trials", 2},
	} {
		f := newFolder(t)
		require.NoError(t, os.CopyFS(f.dir, os.DirFS(studies)))
		before := f.read(name + "/trials.jsonl")
		line := "sweep y.csv --factory classic_esn --set reservoir_size=10 --horizon 5 --folds 1 --study " + name + " " + c.flags
		resumed := f.ok(line)
		assert.Contains(t, resumed.log, c.ran, name)
		assert.Equal(t, []string{"complete"}, slices.Compact(resumed.texts("status")), name)
		assert.Equal(t, resumed.out, f.ok(line).out, name)
		assert.True(t, strings.HasPrefix(f.read(name+"/trials.jsonl"), before), name)
		assert.Contains(t, f.read(name+"/study.json"), fmt.Sprintf(`"format": %d,`, c.format), name)
	}
}
