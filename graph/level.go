package graph

import (
	"slices"

	"github.com/tarn-rc/tarn/internal/parallel"
)

// branch is work that one core does while others do the rest of its level: a single
// node, a batch of tied sites or a loop.
type branch interface {
	// run takes the current block through its nodes.
	run()
	// cost returns the work for each row, in values passed through a stateless node.
	cost() int
}

// level is a set of branches that do not depend on each other, and so may run on
// separate cores. A runner goes through its levels in order.
type level struct {
	nodes        []*boundNode // of all the branches
	branches     []branch
	parallelCost int // what other cores could take: all but the heaviest branch
	job          *parallel.Job
}

func newLevel(nodes []*boundNode, branches []branch) *level {
	l, heaviest := &level{nodes: nodes, branches: branches}, 0
	for _, b := range branches {
		l.parallelCost, heaviest = l.parallelCost+b.cost(), max(heaviest, b.cost())
	}
	l.parallelCost -= heaviest
	if len(branches) > 1 {
		l.job = parallel.NewJob(func(k int) { branches[k].run() })
	}
	return l
}

func (l *level) run(rows int) {
	if l.job != nil && l.parallelCost*rows >= branchWork {
		l.job.Run(len(l.branches))
		return
	}
	for _, b := range l.branches {
		b.run()
	}
}

// branchesOf groups independent nodes into branches, and gives them kernels. The sites
// of a tied [Batcher] form batches, and any other node is a branch by itself.
func branchesOf(nodes []*boundNode) (branches []branch) {
	var ties [][]*boundNode
	for _, n := range nodes {
		sites := n.vertex.Sites
		if len(sites) == 0 || n.vertex.Traits.Batcher == nil {
			n.kernel, branches = n.vertex.Op.Kernel(), append(branches, n)
		} else if k := slices.IndexFunc(ties, func(tie []*boundNode) bool { return tie[0].vertex.Sites[0] == sites[0] }); k >= 0 {
			ties[k] = append(ties[k], n)
		} else {
			ties = append(ties, []*boundNode{n})
		}
	}
	for _, tie := range ties {
		for sites := range slices.Chunk(tie, MaxCalls) {
			if len(sites) >= minBatchedSites {
				branches = append(branches, &siteBatch{sites: sites, kernel: sites[0].vertex.Traits.Batcher.BatchKernel()})
				continue
			}
			for _, n := range sites {
				n.kernel, branches = n.vertex.Op.Kernel(), append(branches, n)
			}
		}
	}
	return branches
}
