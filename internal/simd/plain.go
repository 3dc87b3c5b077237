package simd

import "math"

func tilePlain(c []float64, stride int, alpha float64, a, b []float64, depth int) {
	// Eight sums and their six factors fit in sixteen registers.
	for i := 0; i < TileRows; i += 2 {
		for j := 0; j < PanelWidth; j += 4 {
			var s0, s1, s2, s3, t0, t1, t2, t3 float64
			for k := 0; k < depth*PanelWidth; k += PanelWidth {
				left, right := (*[2]float64)(a[k+i:]), (*[4]float64)(b[k+j:])
				s0, s1, s2, s3 = s0+left[0]*right[0], s1+left[0]*right[1], s2+left[0]*right[2], s3+left[0]*right[3]
				t0, t1, t2, t3 = t0+left[1]*right[0], t1+left[1]*right[1], t2+left[1]*right[2], t3+left[1]*right[3]
			}
			for n, sum := range [...]float64{s0, s1, s2, s3, t0, t1, t2, t3} {
				c[(i+n/4)*stride+j+n%4] += alpha * sum
			}
		}
	}
}

func centerPlain(dst, mean, src []float64, stride int, share, scale []float64) {
	var offset [PanelWidth]float64
	for r, w := range share {
		for j := range offset {
			offset[j] += w * (src[r*stride+j] - src[j])
		}
	}
	for j, o := range offset {
		for r := range share {
			dst[r*PanelWidth+j] = scale[r] * (src[r*stride+j] - src[j] - o)
		}
		mean[j] = o
	}
}

func combinePlain(dst, start, m []float64, stride int, x []float64) {
	copy(dst, start)
	k, n := 0, len(dst)
	for ; k+4 <= len(x); k += 4 { // four rows share each load and store of dst
		a, b, c, d := m[k*stride:][:n], m[(k+1)*stride:][:n], m[(k+2)*stride:][:n], m[(k+3)*stride:][:n]
		xa, xb, xc, xd := x[k], x[k+1], x[k+2], x[k+3]
		for i, sum := range dst {
			dst[i] = sum + xa*a[i] + xb*b[i] + xc*c[i] + xd*d[i]
		}
	}
	for ; k < len(x); k++ {
		factor := x[k]
		for i, v := range m[k*stride:][:n] {
			dst[i] += factor * v
		}
	}
}

func dotsPlain(dst, m []float64, stride int, x []float64) {
	for i := range dst {
		var s0, s1, s2, s3 float64 // one sum would wait for each addition
		row, rest := m[i*stride:][:len(x)], x
		for ; len(row) >= 4 && len(rest) >= 4; row, rest = row[4:], rest[4:] {
			s0, s1, s2, s3 = s0+row[0]*rest[0], s1+row[1]*rest[1], s2+row[2]*rest[2], s3+row[3]*rest[3]
		}
		for k, v := range row {
			s0 += v * rest[k]
		}
		dst[i] += (s0 + s1) + (s2 + s3)
	}
}

// sparsePlain does the whole slices, and returns their number of rows.
func sparsePlain(dst, start, x, values []float64, columns, widths []uint32) int {
	for s, width := range widths[:len(dst)/SliceRows] {
		sums := (*[SliceRows]float64)(start[s*SliceRows:])
		s0, s1, s2, s3, s4, s5, s6, s7 := sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6], sums[7]
		for range width {
			v, c := (*[SliceRows]float64)(values), (*[SliceRows]uint32)(columns)
			s0, s1, s2, s3 = s0+v[0]*x[c[0]], s1+v[1]*x[c[1]], s2+v[2]*x[c[2]], s3+v[3]*x[c[3]]
			s4, s5, s6, s7 = s4+v[4]*x[c[4]], s5+v[5]*x[c[5]], s6+v[6]*x[c[6]], s7+v[7]*x[c[7]]
			values, columns = values[SliceRows:], columns[SliceRows:]
		}
		*(*[SliceRows]float64)(dst[s*SliceRows:]) = [...]float64{s0, s1, s2, s3, s4, s5, s6, s7}
	}
	return len(dst) - len(dst)%SliceRows
}

func mulPlain(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func minPlain(dst, a, b []float64) {
	for i := range dst {
		dst[i] = min(a[i], b[i])
	}
}

func maxPlain(dst, a, b []float64) {
	for i := range dst {
		dst[i] = max(a[i], b[i])
	}
}

func mixPlain(dst, z, previous, leak []float64) {
	for i := range dst {
		dst[i] = (1-leak[i])*previous[i] + leak[i]*z[i]
	}
}

func tanhLeakPlain(dst, z, previous, leak []float64) {
	for i := range dst {
		dst[i] = (1-leak[i])*previous[i] + leak[i]*math.Tanh(z[i])
	}
}
