package solvers

import (
	"errors"
	"fmt"
)

// Solver names a way to minimise an objective. Each objective lists its own.
type Solver string

const (
	// Auto lets the objective choose. [Ridge] takes the first of Cholesky, QR
	// and SVD that is accurate.
	Auto Solver = "auto"
	// Cholesky factors the Gram matrix. It is the fastest, but squares the
	// condition number.
	Cholesky Solver = "cholesky"
	// QR costs twice as much, and stays accurate at penalties down to 1e-24 or so.
	QR Solver = "qr"
	// SVD gives the weights of least norm when the features are dependent.
	SVD Solver = "svd"
	// ConjugateGradient iterates on the Gram matrix, and is as accurate as Cholesky.
	ConjugateGradient Solver = "cg"
	// CoordinateDescent updates one weight at a time, and then solves for those
	// that are not zero.
	CoordinateDescent Solver = "coordinate_descent"
	// ProximalGradient is the accelerated proximal gradient method. It factors
	// nothing, but takes many steps among collinear features.
	ProximalGradient Solver = "proximal_gradient"
	// SMO is sequential minimal optimisation, which updates two rows at a time.
	SMO Solver = "smo"
	// Minibatch is the stochastic descent of [AdamW].
	Minibatch Solver = "minibatch"
	// Newton is Newton's method, with each step found by conjugate gradients.
	Newton Solver = "newton"
)

// Report says how a fit went. An objective fills in the fields that apply to it.
type Report struct {
	Solver   Solver `json:"solver"`
	Rows     int    `json:"rows"` // of positive weight
	Features int    `json:"features"`
	// Alpha is the penalty that was used, whether given or chosen. It is 1/C
	// for an objective that has a C.
	Alpha float64 `json:"alpha"`
	// Condition estimates the condition number of the centred features stacked
	// on √alpha·I, as their Frobenius norm over their least singular value.
	Condition float64 `json:"condition,omitempty"`
	// Dropped counts the directions that the SVD found to be zero.
	Dropped int `json:"dropped,omitempty"`
	// Iterations is the most that an iterative solver took for any target.
	Iterations int `json:"iterations,omitempty"`
	// Losses is the mean squared error after each epoch.
	Losses []float64 `json:"losses,omitempty"`
	// SupportVectors counts them for each target.
	SupportVectors []int `json:"support_vectors,omitempty"`
	// Choice is set if the objective chose its own penalty.
	Choice *Choice `json:"choice,omitempty"`
	// Degenerate lists the targets, from 0, whose prediction ignores the
	// features: all of their weights are zero, or they have no support vectors.
	Degenerate []int `json:"degenerate,omitempty"`
}

// ErrNotConverged is wrapped by the error of an iterative solver that stopped
// short of its tolerance.
var ErrNotConverged = errors.New("has not converged")

func notConverged(solver Solver, iterations int, relativeError, tolerance float64) error {
	return fmt.Errorf("solvers: %s %w after %d iterations: its error is %.3g and its tolerance %.3g; raise max_iterations or the tolerance, or penalise the weights more",
		solver, ErrNotConverged, iterations, relativeError, tolerance)
}
