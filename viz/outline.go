package viz

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/graph"
)

// outline sorts a plan's nodes into frames and boxes, and folds those that repeat.
type outline struct {
	plan      *graph.Plan
	expand    bool
	paths     [][]string // each node's name in pieces, such as "ring/", "cell3/" and "reservoir"
	enclosing [][]*item  // for each node, the item of each of those pieces
	top       []*item
}

// item is the frame of a part or the box of a node, or one that stands for several copies.
type item struct {
	names    []string // the copies' own pieces of the path, in the order of their numbers
	nodes    []int
	depth    int     // the number of frames around it
	children []*item // nil for a box
}

func newOutline(plan *graph.Plan, expand bool) *outline {
	o := &outline{plan: plan, expand: expand, enclosing: make([][]*item, len(plan.Nodes))}
	all := make([]int, len(plan.Nodes))
	for i, v := range plan.Nodes {
		all[i], o.paths = i, append(o.paths, split(v.Name))
	}
	o.top = o.items(all, 0)
	return o
}

// flatMember matches the names that older files give the nodes of an ensemble's members.
var flatMember = regexp.MustCompile(`^(m\d+_)([^/]+)$`)

func split(name string) []string {
	if match := flatMember.FindStringSubmatch(name); match != nil {
		return match[1:]
	}
	return strings.SplitAfter(name, "/")
}

// items sorts the nodes of one frame.
func (o *outline) items(nodes []int, depth int) (items []*item) {
	for _, same := range groupBy(nodes, func(i int) string { return o.paths[i][depth] + "\n" + o.kindAt(i, depth) }) {
		items = append(items, &item{names: []string{o.paths[same[0]][depth]}, nodes: same, depth: depth})
	}
	if !o.expand {
		items = o.fold(items)
	}
	for _, it := range items {
		for _, i := range it.nodes {
			o.enclosing[i] = append(o.enclosing[i], it)
		}
		if o.isPart(it.nodes[0], depth) {
			it.children = o.items(it.nodes, depth+1)
		}
	}
	return items
}

func (o *outline) isPart(node, depth int) bool { return depth < len(o.paths[node])-1 }

// kindAt returns a node's type at the end of its path, and nothing before that.
func (o *outline) kindAt(node, depth int) string {
	if o.isPart(node, depth) {
		return ""
	}
	return kind(&o.plan.Nodes[node])
}

// box returns the box that shows a node.
func (o *outline) box(node int) *item { return o.enclosing[node][len(o.enclosing[node])-1] }

// prefix returns the first pieces of a node's name.
func (o *outline) prefix(node, pieces int) string { return strings.Join(o.paths[node][:pieces], "") }

var digits = regexp.MustCompile(`\d+`)

// role returns what copies have in common: their name but for its numbers and,
// for nodes, their type and the roles of what they read.
func (o *outline) role(it *item) string {
	first := it.nodes[0]
	var sources []string
	if !o.isPart(first, it.depth) {
		for _, source := range o.plan.Nodes[first].Sources() {
			sources = append(sources, digits.ReplaceAllString(o.plan.Nodes[source].Name, "0"))
		}
	}
	return fmt.Sprintf("%q %q %q", digits.ReplaceAllString(it.names[0], "0"), o.kindAt(first, it.depth), slices.Compact(sources))
}

// fold makes one item of those that have the same role, where that is clearer.
func (o *outline) fold(items []*item) (folded []*item) {
	for _, copies := range groupBy(items, o.role) {
		all := &item{depth: copies[0].depth}
		for _, it := range copies {
			all.names, all.nodes = append(all.names, it.names...), append(all.nodes, it.nodes...)
		}
		if o.folds(all, copies) {
			slices.SortFunc(all.names, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }) // 2 comes before 10
			copies = []*item{all}
		}
		folded = append(folded, copies...)
	}
	return folded
}

// folds reports whether some copies are drawn as one. Two nodes are easily read side
// by side, and so are a few parts that read each other.
func (o *outline) folds(all *item, copies []*item) bool {
	const minNodes, minParts, minLinkedParts = 3, 2, 5
	count := slices.Max(o.counts(all))
	if !o.isPart(all.nodes[0], all.depth) {
		return count >= minNodes && !o.linked(all, copies, o.reachedInAStep)
	}
	return count >= minLinkedParts || count >= minParts && !o.linked(all, copies, o.plan.Downstream)
}

// linked reports whether any of the copies reaches another.
func (o *outline) linked(all *item, copies []*item, reach func(nodes ...int) []int) bool {
	return slices.ContainsFunc(copies, func(one *item) bool {
		reached := reach(one.nodes...)
		return slices.ContainsFunc(all.nodes, func(i int) bool {
			_, found := slices.BinarySearch(reached, i)
			return found && o.paths[i][all.depth] != one.names[0]
		})
	})
}

// reachedInAStep is [graph.Plan.Downstream] without the delayed links.
func (o *outline) reachedInAStep(nodes ...int) (reached []int) {
	marked := make([]bool, len(o.plan.Nodes))
	for _, i := range nodes {
		marked[i] = true
	}
	for i := range o.plan.Nodes {
		if marked[i] || slices.ContainsFunc(o.plan.Nodes[i].In, func(source int) bool { return marked[source] }) {
			marked[i], reached = true, append(reached, i)
		}
	}
	return reached
}

// counts returns how many copies an item stands for, in each part that has any.
func (o *outline) counts(it *item) (counts []int) {
	for _, siblings := range groupBy(it.nodes, func(i int) string { return o.prefix(i, it.depth) }) {
		counts = append(counts, len(groupBy(siblings, func(i int) string { return o.paths[i][it.depth] })))
	}
	return counts
}

// betweenCopies reports whether two nodes are in different copies of one folded part.
func (o *outline) betweenCopies(a, b int) bool {
	for depth := range min(len(o.enclosing[a]), len(o.enclosing[b])) {
		if o.enclosing[a][depth] == o.enclosing[b][depth] && o.paths[a][depth] != o.paths[b][depth] {
			return true
		}
	}
	return false
}

// mismatchedCopies reports whether two nodes are in folded items of one size, but not in
// matching copies, as when each cell of a ring reads the next one's output.
func (o *outline) mismatchedCopies(a, b int) bool {
	for depth := range min(len(o.enclosing[a]), len(o.enclosing[b])) {
		if from, to := o.enclosing[a][depth], o.enclosing[b][depth]; from != to {
			return len(from.names) == len(to.names) && slices.Index(from.names, o.paths[a][depth]) != slices.Index(to.names, o.paths[b][depth])
		}
	}
	return false
}

// copyName returns the name of the innermost folded copy that a node is, or is in,
// or nothing if there is none.
func (o *outline) copyName(node int) string {
	for depth, it := range slices.Backward(o.enclosing[node]) {
		if len(it.names) > 1 {
			return it.trimSeparator(o.prefix(node, depth+1))
		}
	}
	return ""
}

// trimSeparator takes the separator from the end of a frame's name.
func (it *item) trimSeparator(name string) string {
	if it.children == nil {
		return name
	}
	return name[:max(len(name)-1, 0)]
}

// groupBy gathers the values that have the same key, in the order of their first.
func groupBy[T any, K comparable](values []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, v := range values {
		k := key(v)
		if _, seen := places[k]; !seen {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], v)
	}
	return groups
}
