package weights

import (
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// components returns the diagonal blocks of m's strongly connected components,
// leaving out single units that do not read themselves.
func components(m mat.Matrix) []*Sparse {
	n := linalg.Rows(m)
	t := tarjan{reads: make([][]int32, n), order: make([]int, n), low: make([]int, n), component: make([]int, n), place: make([]int, n)}
	linalg.DoNonZero(m, func(i, j int, _ float64) { t.reads[i] = append(t.reads[i], int32(j)) })
	links := make([]int, n)
	for unit := range n {
		links[unit] = len(t.reads[unit])
	}
	for unit := range n {
		if t.order[unit] == 0 {
			t.visit(unit)
		}
	}
	blocks, most := make([]Sparse, t.found+1), make([]int, t.found+1)
	for unit, c := range t.component {
		t.place[unit] = blocks[c].rows
		blocks[c].rows++
		blocks[c].cols++
		most[c] += links[unit]
	}
	for c := range blocks {
		blocks[c].entries = make([]Entry, 0, min(most[c], blocks[c].rows*blocks[c].rows))
	}
	linalg.DoNonZero(m, func(i, j int, v float64) {
		if c := t.component[i]; c == t.component[j] {
			blocks[c].entries = append(blocks[c].entries, Entry{t.place[i], t.place[j], v})
		}
	})
	var cyclic []*Sparse
	for c := range blocks {
		if len(blocks[c].entries) > 0 {
			cyclic = append(cyclic, &blocks[c])
		}
	}
	return cyclic
}

// tarjan numbers components from 1 by Tarjan's algorithm. gonum's version
// works on maps, and would take longer than the eigenvalues do.
type tarjan struct {
	reads            [][]int32
	order, low       []int
	component, place []int
	stack            []int // visited units without a component
	visited, found   int
}

// visit searches depth first, with a stack of its own: a ring is as deep as it is long.
func (t *tarjan) visit(root int) {
	for path := []int{root}; len(path) > 0; {
		unit := path[len(path)-1]
		if t.order[unit] == 0 {
			t.visited++
			t.order[unit], t.low[unit], t.stack = t.visited, t.visited, append(t.stack, unit)
		}
		if len(t.reads[unit]) > 0 {
			next := int(t.reads[unit][0])
			if t.order[next] == 0 {
				path = append(path, next) // this edge is looked at again on the way back
				continue
			}
			if t.component[next] == 0 {
				t.low[unit] = min(t.low[unit], t.low[next])
			}
			t.reads[unit] = t.reads[unit][1:]
			continue
		}
		path = path[:len(path)-1]
		if t.low[unit] == t.order[unit] {
			t.found++
			for t.component[unit] == 0 {
				top := len(t.stack) - 1
				t.component[t.stack[top]], t.stack = t.found, t.stack[:top]
			}
		}
	}
}
