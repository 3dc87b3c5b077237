package diffeq

import (
	"sort"

	"github.com/tarn-rc/tarn/internal/memory"
)

// maxDegree is the highest degree of any method's dense output.
const maxDegree = 4

// denseOutput is the dense output of consecutive steps, as a ring of pieces.
type denseOutput struct {
	n, degree    int
	data         []float64
	first, count int
}

// piece is one step: its start, its length, and the coefficients of 1, θ, θ², ...
// for the state a fraction θ of the way, each a row of n values.
type piece []float64

func (p piece) start() float64          { return p[0] }
func (p piece) length() float64         { return p[1] }
func (p piece) end() float64            { return p[0] + p[1] }
func (p piece) coefficients() []float64 { return p[2:] }

func (k *denseOutput) pieceSize() int { return 2 + (k.degree+1)*k.n }

func (k *denseOutput) capacity() int { return len(k.data) / k.pieceSize() }

func (k *denseOutput) piece(i int) piece {
	size := k.pieceSize()
	at := (k.first + i) * size
	if at >= len(k.data) {
		at -= len(k.data)
	}
	return k.data[at:][:size]
}

// reserve makes room for one more piece in a track that has never dropped any.
func (k *denseOutput) reserve() error {
	if k.count < k.capacity() {
		return nil
	}
	size := max(2*k.count, 16) * k.pieceSize()
	if err := memory.Check("the dense output", 1.5*float64(size)); err != nil {
		return err
	}
	grown := make([]float64, size)
	copy(grown, k.data)
	k.data = grown
	return nil
}

// push adds a piece, for which there is room, and returns its coefficients to be filled.
func (k *denseOutput) push(start, length float64) []float64 {
	p := k.piece(k.count)
	p[0], p[1] = start, length
	k.count++
	return p.coefficients()
}

// dropUntil forgets the pieces that end by time t.
func (k *denseOutput) dropUntil(t float64) {
	for k.count > 0 && k.piece(0).end() <= t {
		k.first, k.count = (k.first+1)%k.capacity(), k.count-1
	}
}

// at writes the state's values from index lo onwards at time t, or at the
// nearer end if the track does not cover t. It must not be empty.
func (k *denseOutput) at(dst []float64, lo int, t float64) {
	p := k.piece(sort.Search(k.count-1, func(i int) bool { return k.piece(i+1).start() > t }))
	theta, power := min(max((t-p.start())/p.length(), 0), 1), 1.0
	var powers [maxDegree]float64
	for j := range k.degree {
		power *= theta
		powers[j] = power
	}
	c := p.coefficients()[lo:]
	combine(dst, c, c[k.n:], k.n, powers[:k.degree])
}

// mean writes the integral of the pieces, divided by the time that they span.
func (k *denseOutput) mean(dst []float64, span float64) {
	clear(dst)
	var weights [maxDegree + 1]float64
	for i := range k.count {
		p := k.piece(i)
		for j := range k.degree + 1 {
			weights[j] = p.length() / span / float64(j+1)
		}
		combine(dst, dst, p.coefficients(), k.n, weights[:k.degree+1])
	}
}
