package graph

import (
	"slices"
	"sync"
)

// A Joiner is an Op with memory that can be merged with others, which do not
// depend on it, into one Op. That is faster for very small reservoirs, whose steps
// mostly wait for the step before. Its kernel cannot fail, and it has no [Guard].
type Joiner interface {
	Op
	// Joins reports whether it gains from being joined to an Op, which may be itself.
	Joins(other Op, training bool) bool
	// Join returns an Op that reads the given number of columns, from any number of nodes,
	// and whose output and state are the members' side by side.
	Join(members []Member, inputs int) (Op, error)
}

// Member is an Op that a [Joiner] accepted.
type Member struct {
	Op Op
	// Columns gives each column of its inputs a place among the joined Op's.
	Columns []int
}

// joinable returns the groups of a level's nodes that can run as one. Their
// states lie end to end, so that the joined node has a span as any other does.
func joinable(nodes []Vertex, level []int, training bool) (groups [][]int) {
	for _, i := range level {
		op := nodes[i].Traits.Joiner
		if op == nil || nodes[i].State.Len() == 0 || !op.Joins(op, training) {
			continue
		}
		if len(groups) > 0 {
			group := &groups[len(groups)-1]
			if last := &nodes[(*group)[len(*group)-1]]; last.State.End == nodes[i].State.Start && op.Joins(last.Op, training) {
				*group = append(*group, i)
				continue
			}
		}
		groups = append(groups, []int{i})
	}
	return slices.DeleteFunc(groups, func(group []int) bool { return len(group) == 1 })
}

// joinCache holds a model's joined nodes (see [Joiner]), each made when it is first needed.
type joinCache struct {
	mu   sync.Mutex
	made map[[2]int]Vertex // by the first and last of the group
}

func (j *joinCache) get(nodes []Vertex, group []int) (v Vertex, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	ends := [2]int{group[0], group[len(group)-1]}
	if v = j.made[ends]; v.Op == nil {
		v, err = join(nodes, group)
		j.made[ends] = v
	}
	return v, err
}

// join returns the node that does the work of a group. It reads each source once.
func join(nodes []Vertex, group []int) (v Vertex, err error) {
	first, last := &nodes[group[0]], &nodes[group[len(group)-1]]
	members, starts, inputs := make([]Member, len(group)), map[int]int{}, 0
	for k, i := range group {
		members[k].Op = nodes[i].Op
		for _, source := range nodes[i].In {
			width := nodes[source].Port.Width
			if _, read := starts[source]; !read {
				v.In, starts[source], inputs = append(v.In, source), inputs, inputs+width
			}
			for c := range width {
				members[k].Columns = append(members[k].Columns, starts[source]+c)
			}
		}
	}
	if v.Op, err = first.Traits.Joiner.Join(members, inputs); err != nil {
		return Vertex{}, &NodeError{first.Name, err}
	}
	v.Name, v.Port, v.State = first.Name, v.Op.Port(), Span{first.State.Start, last.State.End}
	v.Traits, err = ReadTraits(v.Built)
	return v, err
}
