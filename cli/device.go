package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
)

// device is where a verb fits and forecasts.
type device struct {
	choice  string
	backend graph.Backend // nil for the CPU
	card    string
}

func (d *device) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&d.choice, "device", "cpu", "`where` to compute: cpu, cuda or cuda:N")
	complete(cmd, "device", "cpu", "cuda")
}

// wanted reports whether the verb was asked to leave the CPU.
func (d *device) wanted() bool { return d.choice != "" && d.choice != "cpu" }

// open finds the device, before any data is read.
func (d *device) open() (err error) {
	if !d.wanted() || d.backend != nil {
		return nil
	}
	kind, number, numbered := strings.Cut(d.choice, ":")
	ordinal, err := strconv.Atoi(number)
	if kind != "cuda" || numbered && (err != nil || ordinal < 0) {
		return usagef("--device is %q; want cpu, cuda or cuda:N", d.choice)
	}
	d.backend, d.card, err = openGPU(ordinal)
	return err
}

// String names the device in a summary.
func (d *device) String() string {
	if d.backend != nil {
		return "the " + d.card
	}
	return "the " + simd.Name() + " kernels"
}
