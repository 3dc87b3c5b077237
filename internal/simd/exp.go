package simd

import "math"

// Exp sets dst = eˣ, within 2 eps, for every float64. dst may be x.
func Exp(dst, x []float64) {
	if x = x[:len(dst)]; len(x) > 0 {
		exp(dst, x, -746, 710) // past these it is 0 or +Inf
	}
}

// Decay replaces each x with exp(x), after clamping it to [-300, 0]. The floor
// keeps the results, and their products, clear of the slow subnormal numbers.
func Decay(x []float64) {
	if len(x) > 0 {
		exp(x, x, -300, 0)
	}
}

// Log sets dst = ln x, within 3 eps, for every float64: it is -Inf at zero and
// NaN below. dst may be x.
func Log(dst, x []float64) {
	if x = x[:len(dst)]; len(x) > 0 {
		log(dst, x)
	}
}

// SignedPower sets dst = sign(x)·|x|^exponent, with sign(0) = 0. The relative
// error is a few eps times |exponent·ln x|. dst may be x.
func SignedPower(dst, x []float64, exponent float64) {
	if x = x[:len(dst)]; len(x) > 0 && exponent > 0 {
		power(dst, x, exponent)
	} else {
		powerPlain(dst, x, exponent)
	}
}

// On amd64, math.Exp overflows from 709.44 and math.Log misreads subnormal
// numbers; on arm64, math.Exp misses the least of those. The plain forms avoid all three.

func expPlain(dst, x []float64, least, most float64) {
	for i, v := range x {
		switch v = min(max(v, least), most); {
		case v > 709:
			dst[i] = math.Exp(v-1) * math.E
		case v < -740:
			dst[i] = math.Exp(v+40) * math.Exp(-40)
		default:
			dst[i] = math.Exp(v)
		}
	}
}

func logPlain(dst, x []float64) {
	for i, v := range x {
		if v < 0x1p-1022 {
			dst[i] = math.Log(v*0x1p52) - 52*math.Ln2
		} else {
			dst[i] = math.Log(v)
		}
	}
}

func powerPlain(dst, x []float64, exponent float64) {
	for i := range dst {
		dst[i] = signedPower(x[i], exponent)
	}
}

func signedPower(x, exponent float64) float64 {
	if x == 0 {
		return 0
	}
	return math.Copysign(math.Pow(math.Abs(x), exponent), x)
}
