package graph

import "fmt"

// Traits are a node's optional abilities, which are read once when it is built
// or replaced. An ability that it lacks is nil or zero.
type Traits struct {
	// Learner is the part that is fitted: the Op, or the one inside its wrappers.
	Learner  Learner
	Inverter Inverter
	Monotone bool
	Weighted Weighted
	// Guard comes from a [Bounded] or [Guarded] Op, or else from [Built.Guard].
	Guard     *Guard
	Lag       int // see [Lagged]
	BlockRows int // see [LongRunner]
	Variables int // see [Bookkeeper]; the whole state by default

	// These replace the kernel, so a wrapper does not inherit them.
	Batcher  Batcher
	Joiner   Joiner
	Recaller Recaller
	Absorber Absorber
}

// Wrapper is an Op that adds something to another, and has its [Traits].
// Unwrap alone is enough, unless the inner Op is fitted or calibrated.
type Wrapper interface {
	Op
	Unwrap() Op
	// Wrap returns the same wrapper around another Op, such as a fitted one.
	Wrap(inner Op) Op
}

// outermost returns the first T in the chain that Unwrap methods make from op.
func outermost[T any](op Op) (T, bool) {
	found, ok := op.(T)
	if wrapper, wraps := op.(interface{ Unwrap() Op }); wraps && !ok {
		return outermost[T](wrapper.Unwrap())
	}
	return found, ok
}

// Innermost returns the last T in a chain of [Wrapper]s, and a function that
// returns op with another Op in that one's place. The function is nil if there is no T.
func Innermost[T Op](op Op) (T, func(Op) Op) {
	if wrapper, ok := op.(Wrapper); ok {
		if found, wrap := Innermost[T](wrapper.Unwrap()); wrap != nil {
			return found, func(inner Op) Op { return wrapper.Wrap(wrap(inner)) }
		}
	}
	found, ok := op.(T)
	if !ok {
		return found, nil
	}
	return found, func(inner Op) Op { return inner }
}

// ReadTraits reads the abilities of a node that is not in a plan.
func ReadTraits(b Built) (t Traits, err error) {
	t.Learner, _ = Innermost[Learner](b.Op)
	if _, learns := outermost[Learner](b.Op); learns && t.Learner == nil {
		return t, fmt.Errorf("wraps a node that is fitted, so %T needs the method Wrap(inner graph.Op) graph.Op", b.Op)
	}
	t.Inverter, _ = outermost[Inverter](b.Op)
	_, t.Monotone = outermost[Monotone](b.Op)
	t.Weighted, _ = outermost[Weighted](b.Op)
	t.Batcher, _ = b.Op.(Batcher)
	t.Joiner, _ = b.Op.(Joiner)
	t.Recaller, _ = b.Op.(Recaller)
	t.Absorber, _ = b.Op.(Absorber)
	if op, ok := outermost[Lagged](b.Op); ok {
		t.Lag = op.Lag()
	}
	if op, ok := outermost[LongRunner](b.Op); ok {
		t.BlockRows = op.BlockRows()
	}
	if op, ok := outermost[Bookkeeper](b.Op); ok {
		t.Variables = op.Variables()
	} else {
		t.Variables = len(b.Op.Init())
	}
	if t.Learner == nil || t.Learner.Fitted() {
		t.Guard = b.ownGuard()
	}
	return t, nil
}

// readOp sets what follows from a new Op: the vertex's traits and its digest.
func (v *Vertex) readOp() (err error) {
	v.Traits, err = ReadTraits(v.Built)
	v.digest = newDigest(v.Built, v.Traits.Weighted)
	return err
}

// ownGuard prefers what the Op says of itself to the trainer's guard.
func (b Built) ownGuard() *Guard {
	if op, ok := outermost[Bounded](b.Op); ok {
		guard := &Guard{}
		guard.Low, guard.High = op.Bounds()
		if b.Guard != nil { // its own limits cannot stop a sum of changes
			guard.Fed, guard.Limit = b.Guard.Fed, b.Guard.Limit
		}
		return guard
	}
	if op, ok := outermost[Guarded](b.Op); ok {
		return op.Guard()
	}
	return b.Guard
}
