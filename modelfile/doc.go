// Package modelfile saves and loads models, and reads graphs from YAML specs.
//
// A model file is a zip of a JSON manifest and .npy arrays. It holds data and no
// code, and numpy.load opens it. [Save] and [Load] take a model alone; a [File]
// adds a state, records such as the fit report, and arrays of your own. A loaded
// model gives the same numbers as the saved one, bit for bit on one machine.
//
// Files name your own nodes, parts and functions, so [Register] them first.
//
// docs/model-file.md describes the format, and docs/specs.md describes a [Spec].
package modelfile

import (
	"github.com/tarn-rc/tarn/internal/settings"
	_ "github.com/tarn-rc/tarn/nodes" // registers the built-in nodes
)

// Register gives a name to a value that a setting of the interface or function
// type T may hold, so that files and specs can refer to it:
//
//	modelfile.Register[graph.Node]("clip", Clip{})
//	modelfile.Register("softsign", softsign)
//
// A file stores the name and the tagged settings. Whatever else the value holds,
// such as a function or a closure's variables, comes from the program that loads
// the file. Register panics if the name is taken.
//
// Settings may be numbers, switches and strings, lists, arrays and maps of those,
// structs of settings, matrices, and registered values. None may be called "type".
// A closure must be the very value that was registered. A field without a setting
// tag must be as it is in the registered value, and exported if it holds a
// function; the tag setting:"-" leaves it out of the file.
func Register[T any](name string, value T) { settings.Register(name, value) }
