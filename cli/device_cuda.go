//go:build cuda

package cli

import (
	"github.com/tarn-rc/tarn/cuda"
	"github.com/tarn-rc/tarn/graph"
)

// openGPU returns a device that stays open until the command exits.
func openGPU(ordinal int) (backend graph.Backend, name string, err error) {
	gpu, err := cuda.Open(ordinal)
	if err != nil {
		return nil, "", err
	}
	return gpu, gpu.Name(), nil
}
