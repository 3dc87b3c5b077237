package main

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/series/systems"
	"github.com/tarn-rc/tarn/trainers"
)

func TestACalibratedLayerShowsItsEffectiveRadius(t *testing.T) {
	f := newFolder(t)
	table, err := systems.Generate(systems.Lorenz{}, 300)
	require.NoError(t, err)
	model, err := factories.ClassicESN{Base: factories.Base{FeedbackSize: 3, OutputSize: 3}}.Build(1)
	require.NoError(t, err)
	model, report, err := trainers.Calibrate(t.Context(), model, "reservoir", trainers.Series(table), trainers.IntrinsicPlasticity{}, trainers.CalibrationOptions{})
	require.NoError(t, err)
	require.Less(t, report.After.Radius, 0.7*report.Before.Radius)
	require.NoError(t, modelfile.Save(filepath.Join(f.dir, "m.tarn"), model))
	radius := fmt.Sprintf("%.4g", report.After.Radius)
	require.Contains(t, f.ok("inspect m.tarn").out, "spectral_radius="+radius+"\n")
	f.ok("graph --model m.tarn --out m.dot")
	require.Contains(t, f.read("m.dot"), "spectral_radius = "+radius)
}
