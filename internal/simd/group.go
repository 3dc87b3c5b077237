package simd

// GroupSize is the number of vectors that are multiplied together. They are
// interleaved for that: they are the columns of a matrix, stored row after row.
const GroupSize = 8

// Group is separate vectors of one length.
type Group = [GroupSize][]float64

// Interleave copies entries lo to hi of the vectors into the first rows of m.
func Interleave(m []float64, vectors *Group, lo, hi int) {
	checkGroup(m, vectors, lo, hi)
	done := interleave(m, vectors, lo, hi-lo)
	interleavePlain(m[done*GroupSize:], vectors, lo+done, hi)
}

// Separate copies the first rows of m into entries lo to hi of the vectors.
func Separate(vectors *Group, m []float64, lo, hi int) {
	checkGroup(m, vectors, lo, hi)
	done := separate(m, vectors, lo, hi-lo)
	separatePlain(m[done*GroupSize:], vectors, lo+done, hi)
}

func checkGroup(m []float64, vectors *Group, lo, hi int) {
	_ = m[(hi-lo)*GroupSize-1]
	for _, v := range vectors {
		_, _ = v[lo], v[hi-1]
	}
}

// Run is the place of some consecutive entries of a sparse matrix: the index of the
// first, and their number. Both are multiples of SliceRows.
type Run = [2]int

// SparseGroup sets dst = start + M·x for interleaved vectors. The entries of M are laid
// out as for [Sparse], and each slice has one run of them. dst may be start.
func SparseGroup(dst, start, x, values []float64, columns []uint32, runs []Run) {
	n := GroupSize * SliceRows * len(runs)
	_, _ = dst[n-1], start[n-1]
	if len(values) == 0 {
		copy(dst[:n], start)
		return
	}
	sparseGroup(dst, start, x, values, columns, runs)
}

// PanelGroup sets dst = start + Pᵀ·x for interleaved vectors, where P is a
// panel. dst may be start.
func PanelGroup(dst, start, x, panel []float64) {
	const n = GroupSize * PanelWidth
	_, _, _ = dst[n-1], start[n-1], x[len(panel)/PanelWidth*GroupSize-1]
	panelGroup(dst, start, x, panel)
}

func interleavePlain(m []float64, vectors *Group, lo, hi int) {
	for j := range hi - lo {
		for i := range vectors {
			m[j*GroupSize+i] = vectors[i][lo+j]
		}
	}
}

func separatePlain(m []float64, vectors *Group, lo, hi int) {
	for j := range hi - lo {
		for i := range vectors {
			vectors[i][lo+j] = m[j*GroupSize+i]
		}
	}
}

func sparseGroupPlain(dst, start, x, values []float64, columns []uint32, runs []Run) {
	for row := range SliceRows * len(runs) {
		run, s := runs[row/SliceRows], (*[GroupSize]float64)(start[row*GroupSize:])
		s0, s1, s2, s3, s4, s5, s6, s7 := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
		for e := run[0] + row%SliceRows; e < run[0]+run[1]; e += SliceRows {
			w, v := values[e], (*[GroupSize]float64)(x[int(columns[e])*GroupSize:])
			s0, s1, s2, s3 = s0+w*v[0], s1+w*v[1], s2+w*v[2], s3+w*v[3]
			s4, s5, s6, s7 = s4+w*v[4], s5+w*v[5], s6+w*v[6], s7+w*v[7]
		}
		*(*[GroupSize]float64)(dst[row*GroupSize:]) = [...]float64{s0, s1, s2, s3, s4, s5, s6, s7}
	}
}

func panelGroupPlain(dst, start, x, panel []float64) {
	for row := range PanelWidth {
		s := (*[GroupSize]float64)(start[row*GroupSize:])
		s0, s1, s2, s3, s4, s5, s6, s7 := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
		for k := range len(panel) / PanelWidth {
			w, v := panel[k*PanelWidth+row], (*[GroupSize]float64)(x[k*GroupSize:])
			s0, s1, s2, s3 = s0+w*v[0], s1+w*v[1], s2+w*v[2], s3+w*v[3]
			s4, s5, s6, s7 = s4+w*v[4], s5+w*v[5], s6+w*v[6], s7+w*v[7]
		}
		*(*[GroupSize]float64)(dst[row*GroupSize:]) = [...]float64{s0, s1, s2, s3, s4, s5, s6, s7}
	}
}
