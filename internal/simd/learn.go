package simd

import "math"

// Shear takes the rows of m, which are stride apart, in turn, and sets
// row, sum = row + give[k]·sum, sum + take[k]·row.
func Shear(sum, m []float64, stride int, take, give []float64) {
	if len(sum) > 0 && len(take) > 0 {
		_, _ = give[len(take)-1], m[(len(take)-1)*stride+len(sum)-1]
		shear(sum, m, stride, take, give)
	}
}

// AdamRates are the constants of one step of [Adam]. The assembly reads them in this order.
type AdamRates struct{ First, Second, Kept, Size, Floor float64 }

// Adam moves the running means of a gradient and of its square by their rates,
// and sets w = Kept·w - Size·first/(√second + Floor).
func Adam(w, first, second, gradient []float64, rates *AdamRates) {
	if last := len(w) - 1; last >= 0 {
		_, _, _ = first[last], second[last], gradient[last]
		adam(w, first, second, gradient, rates)
	}
}

func shearPlain(sum, m []float64, stride int, take, give []float64) {
	for k, taken := range take {
		row, given := m[k*stride:][:len(sum)], give[k]
		for j, s := range sum {
			row[j], sum[j] = row[j]+given*s, s+taken*row[j]
		}
	}
}

func adamPlain(w, first, second, gradient []float64, r *AdamRates) {
	for i, g := range gradient[:len(w)] {
		first[i] += r.First * (g - first[i])
		second[i] += r.Second * (g*g - second[i])
		w[i] = r.Kept*w[i] - r.Size*first[i]/(math.Sqrt(second[i])+r.Floor)
	}
}
