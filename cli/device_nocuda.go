//go:build !cuda

package cli

import "github.com/tarn-rc/tarn/graph"

// The GPU back end links a program dynamically, so it is left out unless asked for.
func openGPU(int) (backend graph.Backend, name string, err error) {
	return nil, "", usagef("this tarn was built without the GPU back end; build it with 'go build -tags cuda ./cmd/tarn'")
}
