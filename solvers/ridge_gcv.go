package solvers

import (
	"context"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// gcvFit is ridge under [GCV]. It is a [Merger].
type gcvFit struct {
	rowSums
	ridge Ridge
}

func (f *gcvFit) Solve(ctx context.Context) (Predictor, Report, error) {
	whole := &ridgeFit{f.rowSums, f.ridge}
	triangle, err := whole.triangle(ctx)
	if err != nil {
		return nil, Report{}, err
	}
	// The penalties are judged on this form, and the result has QR's accuracy.
	form, err := bidiagonal(ctx, triangle, f.layout.Targets)
	if err != nil {
		return nil, Report{}, err
	}
	n := triangle.Cols - f.layout.Targets
	unexplained := make([]float64, f.layout.Targets)
	addSquares(unexplained, linalg.View(triangle, n, n, triangle.Rows-n, f.layout.Targets))
	return whole.choose(ctx, func(alpha float64) ([]float64, float64, error) {
		residuals, used := form.Leftover(alpha)
		if f.centred {
			used++
		}
		spare := 1 - used/float64(f.rows)
		if !(spare > 1e-6) { // the fit interpolates, and the ratio is 0/0
			return nil, 0, nil
		}
		for t := range residuals {
			residuals[t] = (residuals[t] + unexplained[t]) / (spare * spare)
		}
		return residuals, 0, ctx.Err()
	})
}
