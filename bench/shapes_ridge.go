package main

import "github.com/tarn-rc/tarn/solvers"

// triangleLimit is for the QR of the shorter side, which the Gram matrix cannot
// stand in for at penalties below 10·ε of its trace.
func triangleLimit(rows, features, targets int) nanoseconds {
	short, long := float64(min(rows, features)), float64(max(rows, features))
	return perFlop * (2*long*short*short - 2*short*short*short/3 + 4*long*short*float64(targets))
}

// penaltyLimit is for one solution from that triangle, by a second QR.
func penaltyLimit(rows, features int) nanoseconds {
	short := float64(min(rows, features))
	return perFlop * 2 * short * short * short / 3
}

// surveyLimit is for the banded form of that triangle, which costs four
// solutions, and then for the reflections that turn some solutions into weights.
func surveyLimit(rows, features, targets, solutions int) nanoseconds {
	entries := float64(min(rows, features) * min(rows, features) / 2)
	if rows < features {
		entries += float64(rows * features)
	}
	return 4*penaltyLimit(rows, features) + float64(solutions*targets)*entries*min(2*perDense, 4*perFlop*max(1, 8/float64(targets)))
}

// ridgeLimit adds a reading of the rows to the arithmetic that a solver needs.
func ridgeLimit(r solvers.Ridge, rows, features, targets int) nanoseconds {
	const folds, penalties = 5, 12
	read := perValue * float64(rows*(features+targets))
	qr := read + triangleLimit(rows, features, targets) + penaltyLimit(rows, features)
	switch {
	case r.Choose == solvers.BlockedCV: // Merging two triangles costs a solution, and each fold needs three merges.
		return read + qr + folds*(3*penaltyLimit(rows, features)+surveyLimit(rows-rows/folds, features, targets, penalties))
	case r.Choose == solvers.GCV, r.Solver == solvers.SVD:
		return qr + surveyLimit(rows, features, targets, 1)
	case r.Alpha != nil && *r.Alpha < 1e-12:
		return qr
	}
	return read + gramLimit(rows, features, targets)
}
