// Package graph composes nodes into a model and runs it.
//
// A [Graph] is a list of named nodes and their wiring. [Graph.Compile] checks
// it, draws the weights and returns a [Model], which never changes and which
// goroutines may share. What moves lives in a [State], one for each sequence.
//
// # Tables
//
// Data is a matrix whose rows are time. Its columns are the model's Input
// nodes side by side, in the order they were added, and a result's columns
// are the outputs side by side. [Model.Tap] makes any node an output.
//
// # Open and closed loop
//
// [Model.Run] and [Stepper.Step] are open loop: output row t is computed from
// input row t, and nothing is shifted.
//
// [Graph.Feed] declares that an input is an output one step later. Inputs that
// are not fed are drivers. [Model.Observe], [Model.Forecast] and training share
// one alignment: the step that estimates row t reads the fed columns of row
// t-1 and the drivers of row t, so the first row of a sequence only primes the
// loop. Where an observation is missing (NaN), and past the end of the
// history, the model's own estimate is fed back.
//
// # Parts, ties and loops
//
// [Graph.AddPart] adds a graph or a model under a name, and [Graph.Tie] gives
// several parts or nodes one set of weights. A cycle is allowed if it passes
// through a [Delayer]. Compile flattens all of these into one [Plan].
//
// # Your own nodes
//
// Implement [Node] and [Op], and check them with package graphtest.
package graph
