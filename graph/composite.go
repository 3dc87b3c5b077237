package graph

// Composite is a Node whose inner parts diagrams draw.
type Composite interface {
	Node
	// Parts returns the parts and their links. The node's inputs reach the first
	// part, and its output leaves the last. The receiver has its defaults.
	Parts() ([]Part, []Link)
}

// Part is a box inside a node.
type Part struct {
	Name string
	// Keys are the settings that belong in the box, with those under them.
	Keys []string
}

// Link is an arrow between two parts, given by their indices.
type Link struct {
	From, To int
	Delayed  bool // it leads back, from an earlier time
}

// Commutative is a Node of several inputs whose order may not matter. Diagrams
// number the inputs of any other.
type Commutative interface {
	Node
	// Commutes reports whether every order gives the same output.
	Commutes() bool
}
