package main

import (
	"cmp"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/trainers"
)

func TestTheManualsScriptAgreesOrRefuses(t *testing.T) {
	python := cmp.Or(os.Getenv("TARN_TEST_PYTHON"), "python3")
	if exec.Command(python, "-c", "import numpy").Run() != nil {
		t.Skip("needs Python with NumPy; TARN_TEST_PYTHON may name it")
	}
	f := newFolder(t)
	script := func(model string) (string, error) {
		out, err := exec.Command(python, "../../docs/forecast.py", filepath.Join(f.dir, model), filepath.Join(f.dir, "one.csv"), "5").CombinedOutput()
		return string(out), err
	}
	wave := func(i int) float64 { return 4000 + 300*math.Sin(float64(i)/5) + 100*math.Sin(float64(i)/2) }
	f.write("one.csv", table("shop,y", 400, func(i int) []any { return []any{"a", wave(i)} }))
	f.write("two.csv", table("shop,y", 800, func(i int) []any {
		return []any{string(rune('a' + i/400)), wave(i%400) / float64(1+999*(i/400))}
	}))
	f.ok("fit two.csv --id shop --factory classic_esn --set reservoir_size=40 --scale each --out each.tarn")
	f.ok("fit one.csv --id shop --factory ott_esn --set reservoir_size=40 --out ott.tarn")
	for _, model := range []string{"each.tarn", "ott.tarn"} {
		out, err := script(model)
		require.NoError(t, err, out)
		assert.InEpsilonSlice(t, f.ok("forecast one.csv --horizon 5 --model "+model).numbers("y"), outcome{t: t, out: "y\n" + out}.numbers("y"), 1e-6, model)
	}

	f.ok("fit one.csv --id shop --factory es2n --set reservoir_size=40 --out es2n.tarn")
	out, err := script("es2n.tarn")
	require.Error(t, err)
	assert.True(t, strings.HasPrefix(out, "forecast.py does not implement"), out)

	f.write("one.csv", table("y", 400, func(i int) []any { return []any{wave(i)} }))
	history := mat.NewDense(400, 1, outcome{t: t, out: f.read("one.csv")}.numbers("y"))
	model, err := factories.ClassicESN{Base: factories.Base{FeedbackSize: 1, OutputSize: 1}}.Build(1)
	require.NoError(t, err)
	for _, rule := range []trainers.Calibration{trainers.FlowControl{}, trainers.IntrinsicPlasticity{}} {
		model, _, err = trainers.Calibrate(t.Context(), model, "reservoir", trainers.Series(history), rule, trainers.CalibrationOptions{})
		require.NoError(t, err)
	}
	model, _, err = trainers.Fit(t.Context(), model, trainers.Series(history), trainers.Options{})
	require.NoError(t, err)
	require.NoError(t, modelfile.Save(filepath.Join(f.dir, "calibrated.tarn"), model))
	want, err := model.Forecast(t.Context(), history, 5)
	require.NoError(t, err)
	out, err = script("calibrated.tarn")
	require.NoError(t, err, out)
	assert.InEpsilonSlice(t, mat.Col(nil, 0, want), outcome{t: t, out: "y\n" + out}.numbers("y"), 1e-6)
}
