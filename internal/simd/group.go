package simd

// GroupSize is the number of vectors that are multiplied together.
const GroupSize = 8

// Group is vectors of one length.
type Group = [GroupSize][]float64

// Interleave makes the vectors the first columns of m, whose rows are stride apart.
func Interleave(m []float64, stride int, vectors *Group) {
	interleavePlain(m, stride, vectors, interleave(m, stride, vectors, checkGroup(m, stride, vectors)))
}

// AddColumns adds the first columns of m, whose rows are stride apart, to the vectors.
func AddColumns(vectors *Group, m []float64, stride int) {
	addColumnsPlain(m, stride, vectors, addColumns(m, stride, vectors, checkGroup(m, stride, vectors)))
}

func checkGroup(m []float64, stride int, vectors *Group) (n int) {
	n = len(vectors[0])
	for _, v := range vectors {
		_, _ = v[n-1], m[(n-1)*stride+GroupSize-1]
	}
	return n
}

// SparseGroup sets dst to the product of a matrix laid out as for [Sparse] and
// x. Both dst and x have rows of GroupSize values.
func SparseGroup(dst, x, values []float64, columns, widths []uint32) {
	dst = dst[:GroupSize*SliceRows*len(widths)]
	if len(values) == 0 {
		clear(dst)
		return
	}
	sparseGroup(dst, x, values, columns, widths)
}

func interleavePlain(m []float64, stride int, vectors *Group, from int) {
	for j := from; j < len(vectors[0]); j++ {
		for i := range vectors {
			m[j*stride+i] = vectors[i][j]
		}
	}
}

func addColumnsPlain(m []float64, stride int, vectors *Group, from int) {
	for j := from; j < len(vectors[0]); j++ {
		for i := range vectors {
			vectors[i][j] += m[j*stride+i]
		}
	}
}

func sparseGroupPlain(dst, x, values []float64, columns, widths []uint32) {
	for s, width := range widths {
		entries := int(width) * SliceRows
		for row := range SliceRows {
			var s0, s1, s2, s3, s4, s5, s6, s7 float64
			for e := row; e < entries; e += SliceRows {
				w, v := values[e], (*[GroupSize]float64)(x[int(columns[e])*GroupSize:])
				s0, s1, s2, s3 = s0+w*v[0], s1+w*v[1], s2+w*v[2], s3+w*v[3]
				s4, s5, s6, s7 = s4+w*v[4], s5+w*v[5], s6+w*v[6], s7+w*v[7]
			}
			*(*[GroupSize]float64)(dst[(s*SliceRows+row)*GroupSize:]) = [...]float64{s0, s1, s2, s3, s4, s5, s6, s7}
		}
		values, columns = values[entries:], columns[entries:]
	}
}
