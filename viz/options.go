package viz

// Options adjust a diagram. The zero value gives the defaults, which the
// package's functions use.
type Options struct {
	Direction Direction `setting:"direction" default:"TB" choices:"TB,LR" help:"whether rows flow from top to bottom, or from left to right"`
	Detail    Detail    `setting:"detail" default:"key" choices:"names,key,all" help:"how much is said of each node"`
	Expand    bool      `setting:"expand" help:"draw every copy of what is repeated"`
}

// Direction is the way that rows flow through a diagram.
type Direction string

// The directions.
const (
	TopToBottom Direction = "TB"
	LeftToRight Direction = "LR"
)

// Detail is how much a diagram says of each node.
type Detail string

// The details.
const (
	// Names leaves out types, settings and widths.
	Names Detail = "names"
	// KeySettings shows the settings that were changed or have the tag show.
	KeySettings Detail = "key"
	// AllSettings shows every setting that has a value.
	AllSettings Detail = "all"
)
