package sweep_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/trainers"
)

func TestAnOlderStudyKeepsItsInputNoiseInsideTheReservoir(t *testing.T) {
	wave := mat.NewDense(300, 1, nil)
	wave.Apply(func(r, _ int, _ float64) float64 { return math.Sin(float64(r) / 3) }, wave)
	study := sweep.Study{Data: trainers.Series(wave), Trials: 2, Dir: t.TempDir(), Scoring: sweep.Scoring{Horizon: 5},
		Space:  sweep.Space{{Name: "leak_rate", Choices: []string{"0.4", "0.6", "0.8", "1"}}},
		Recipe: sweep.Recipe{Factory: "classic_esn", CleanCopy: true, Set: sweep.Params{{Name: "reservoir_size", Value: "12"}, {Name: "input_noise", Value: "0.1"}}}}
	_, err := study.Run(t.Context())
	require.NoError(t, err)

	study.Trials, study.Recipe.CleanCopy = 3, false
	_, err = study.Run(t.Context())
	require.ErrorIs(t, err, sweep.ErrOtherStudy)

	// The folder becomes what an earlier release would have written.
	path, header := filepath.Join(study.Dir, "study.json"), map[string]any{}
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &header))
	delete(header, "strict")
	delete(header["identity"].(map[string]any)["recipe"].(map[string]any), "clean_copy")
	text, err = json.Marshal(header)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, text, 0o600))

	result, err := study.Run(t.Context())
	require.NoError(t, err)
	model, _, err := study.Fit(t.Context(), result.Trials[2].Params)
	require.NoError(t, err)
	_, err = model.Node("input_noisy")
	require.Error(t, err)
}
