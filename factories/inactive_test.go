package factories_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/factories"
)

func TestASettingThatCanHaveNoEffectIsInactive(t *testing.T) {
	for line, want := range map[string]map[string]string{
		"classic_esn bias=false":                           {},
		"classic_esn bias=false bias_scale=0.5":            {"bias_scale": "bias is false"},
		"classic_esn driver_scale=2":                       {"driver_scale": "driver_size is 0"},
		"classic_esn driver_scale=2 driver_size=1":         {},
		"ott_esn spectral_radius=0 topology.connections=3": {"topology": "spectral_radius is 0", "topology.connections": "spectral_radius is 0"},
		"classifier driver_scale=2 sample_capacity=9":      {"driver_scale": "driver_size is 0", "sample_capacity": "pooling is last,mean"},
		"classifier pooling=mean,samples samples=4":        {},
		"ngrc taps=1 stride=2":                             {"stride": "taps is 1"},
		"ngrc readout_objective=svr readout_alpha=1":       {"readout_alpha": "readout_objective is svr"},

		"ngrc readout_objective=ridge readout_objective.folds=3": {"readout_objective.folds": "choose is not set"},
	} {
		words := strings.Fields(line)
		var sets []factories.Setting
		for _, word := range words[1:] {
			key, value, _ := strings.Cut(word, "=")
			sets = append(sets, factories.Setting{Key: key, Value: value})
		}
		factory, err := factories.New(words[0], sets...)
		require.NoError(t, err)
		assert.Equal(t, want, factories.Inactive(factory), line)
	}
}
