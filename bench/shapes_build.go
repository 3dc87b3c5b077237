package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
)

// radiusProducts is about how many products with a vector a spectral radius takes.
const radiusProducts = 1000

func buildShapes() (list []shape) {
	for _, l := range []layout{{1, 37, 10, 3, 1, 1}, {1, 6001, 10, 3, 1, 1}, {1, 601, 601, 3, 1, 1}, {1, 2001, 2001, 3, 1, 1}, {200, 7, 3, 3, 1, 1}} {
		list = append(list, shape{"build/" + l.String(), radiusProducts * l.runLimit(), func(context.Context) (func() error, error) {
			return func() error { _, err := l.compile(); return err }, nil
		}})
	}
	for _, name := range settings.Names[weights.Topology]() {
		topology, _ := settings.New[weights.Topology](name)
		units, links := 6001, connections(topology)
		if links == 0 { // it needs the user's own matrix
			continue
		}
		if links > 100 {
			units, links = 601, 601
		}
		const rows = 1000
		layer, step := nodes.ESNLayer{Units: units, Topology: topology}, stepLimit(units, links, 1)
		list = append(list,
			shape{fmt.Sprintf("build/%s/%d-units", name, units), radiusProducts * step, func(context.Context) (func() error, error) {
				return func() error { _, err := alone(layer, 1); return err }, nil
			}},
			shape{fmt.Sprintf("topology/%s/%d-units", name, units), rows * step, func(ctx context.Context) (func() error, error) {
				return streaming(ctx, layer, uniform(rows, 1))
			}})
	}
	return list
}

// connections counts the units that each of 200 reads on average.
func connections(topology weights.Topology) int {
	const units = 200
	entries := units / 2 // to round
	if m, err := weights.Connect(topology, units, rand.New(rand.NewPCG(1, 2))); err == nil {
		linalg.DoNonZero(m, func(_, _ int, _ float64) { entries++ })
	}
	return entries / units
}
