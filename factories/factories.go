// Package factories builds the usual architectures from a few settings:
//
//	model, err := factories.OttESN{
//		Base:      factories.Base{FeedbackSize: 3, OutputSize: 3},
//		Reservoir: nodes.ESNLayer{Units: 300},
//	}.Build(seed)
//
// [New] does the same from names and text. A factory is only wiring, so its
// source shows how to compose a variation.
package factories

import (
	"fmt"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Factory is the settings of an architecture. Its Build method checks them and
// returns an unfitted model.
type Factory = graph.Factory

// Register makes a factory available by name.
func Register(name string, factory Factory) { settings.Register(name, factory) }

// Names lists the factories that [New] knows.
func Names() []string { return settings.Names[Factory]() }

// Setting is a setting by name. A part's own settings have dotted keys, such
// as "topology.connections", and come after the choice of that part.
type Setting struct{ Key, Value string }

// New returns the named factory with some settings changed.
func New(name string, changes ...Setting) (Factory, error) {
	factory, err := settings.New[Factory](name)
	if err != nil {
		return nil, fmt.Errorf("factories: %w", err)
	}
	return With(factory, changes...)
}

// With returns a copy of a factory with some settings changed.
func With(factory Factory, changes ...Setting) (Factory, error) {
	for _, change := range changes {
		changed, err := settings.Set(factory, change.Key, change.Value)
		if err != nil {
			return nil, fmt.Errorf("factories: %s: %w", settings.NameOf(factory), err)
		}
		factory = changed
	}
	return factory, nil
}

// Inactive returns the settings that a factory or a spec has been given and that can
// have no effect, such as bias_scale without a bias. Each key has its reason. Give
// the widths first, since they say whether there are drivers.
func Inactive(factory Factory) map[string]string {
	return settings.Inactive(factory, map[string]string{"driver_size": "0"})
}

// check reports bad settings under the factory's own names for them.
func check(factory Factory) error {
	if _, err := settings.Resolve(factory); err != nil {
		return fmt.Errorf("factories: %s: %w", settings.NameOf(factory), err)
	}
	return nil
}
