package graph

import (
	"slices"

	"github.com/tarn-rc/tarn/internal/memory"
)

const (
	// A tile of the widest node holds about tileValues values, which leaves
	// room in a core's second-level cache for the weights.
	tileValues = 1 << 15
	minTile    = 16
	maxTile    = 1024
	// longTileValues bounds all the buffers of a tile that is lengthened for a [LongRunner].
	longTileValues = 1 << 24

	// minBatchedLanes is the fewest lanes that are run in batches; see [laneBatch].
	minBatchedLanes = 2 * MaxCalls

	// branchWork is the least work, in values passed through a stateless node,
	// that pays for handing a branch to another core.
	branchWork = 1 << 13
	// memoryCost is the work of a node with memory, for each value.
	memoryCost = 16
)

// schedule says when each node of a task runs and where its rows go.
type schedule struct {
	nodes      []Vertex      // the plan's, then the joined ones
	members    map[int][]int // of each joined node; they have buffers, but do not run
	rows       int           // of a tile
	batched    bool          // some node gains from running lanes together
	levels     [][]int       // nodes of one level do not depend on each other, unless they share a loop
	buffer     []int         // for each node, its buffer
	buffers    []int         // widths
	inOpenLoop []bool        // for each node, whether an open loop needs it too
	limits     []Limits      // for each node, in closed loop
	stateOnly  []bool        // for each node, whether it is an Absorber that nothing reads
	loopOf     map[int]int   // for each node on a loop, the first node of that loop
}

func newSchedule(task *Task, joined *joinCache) (*schedule, error) {
	s := &schedule{nodes: slices.Clip(task.Plan.Nodes), members: map[int][]int{}, inOpenLoop: neededInOpenLoop(task), limits: task.Limits()}
	s.loopOf = map[int]int{}
	for _, loop := range task.Plan.Loops() {
		for _, i := range loop {
			s.loopOf[i] = loop[0]
		}
	}
	lastRead := s.assignLevels(task)
	for level, nodes := range s.levels {
		for _, group := range joinable(s.nodes, slices.DeleteFunc(slices.Clone(nodes), s.onLoop), task.Training) {
			v, err := joined.get(s.nodes, group)
			if err != nil {
				return nil, err
			}
			last := slices.MaxFunc(group, func(a, b int) int { return lastRead[a] - lastRead[b] })
			s.members[len(s.nodes)], s.levels[level] = group, append(s.levels[level], len(s.nodes))
			s.nodes, lastRead = append(s.nodes, v), append(lastRead, lastRead[last])
			s.inOpenLoop, s.limits = append(s.inOpenLoop, true), append(s.limits, Limits{})
		}
	}
	s.stateOnly = make([]bool, len(s.nodes))
	for level, nodes := range s.levels {
		for _, i := range nodes {
			traits := &s.nodes[i].Traits
			s.stateOnly[i] = traits.Absorber != nil && lastRead[i] == level && !s.onLoop(i) && traits.Batcher == nil && traits.Joiner == nil
		}
	}
	s.assignBuffers(lastRead)

	widest := 1
	for _, width := range s.buffers {
		widest = max(widest, width)
	}
	s.batched = task.Sequences >= minBatchedLanes && slices.ContainsFunc(task.Nodes, func(i int) bool { return s.nodes[i].Traits.Batcher != nil })
	if s.batched {
		widest *= MaxCalls / 2 // their tiles share the cache
	}
	s.rows = max(1, min(task.Rows, maxTile, max(minTile, tileValues/widest)), min(task.Rows, s.longTile(task)))
	return s, nil
}

// longTile returns the rows that a [LongRunner] gets, or 0. Outside training, a model
// that is fed back is mostly run in closed loop, where they would lie unused.
func (s *schedule) longTile(task *Task) (rows int) {
	if task.Sequences > 1 || !task.Training && len(task.Plan.Feeds) > 0 {
		return 0
	}
	for _, i := range task.Nodes {
		if !s.onLoop(i) {
			rows = max(rows, s.nodes[i].Traits.BlockRows)
		}
	}
	width := 1 + task.Plan.Width(task.Taps...) + task.Plan.Width(task.Resident...)
	for _, columns := range s.buffers {
		width += columns
	}
	rows = min(rows, longTileValues/width)
	if rows < maxTile || memory.Check("graph: a long tile", 2*float64(rows*width)) != nil {
		return 0
	}
	return rows
}

// neededInOpenLoop leaves out the nodes that only lead to a Feed edge, as a
// readout does while a forecast reads its history.
func neededInOpenLoop(task *Task) []bool {
	p := task.Plan
	remember := slices.DeleteFunc(slices.Clone(task.Nodes), func(i int) bool { return p.Nodes[i].State.Len() == 0 })
	return p.mark(p.Upstream(slices.Concat(task.Taps, task.Resident, remember)...))
}

func (s *schedule) onLoop(node int) bool {
	_, on := s.loopOf[node]
	return on
}

// shareLoop reports whether two nodes lie on one loop.
func (s *schedule) shareLoop(a, b int) bool {
	return s.onLoop(a) && s.onLoop(b) && s.loopOf[a] == s.loopOf[b]
}

// depths returns the level of each node: one after all that it reads. The nodes of
// a loop have one level, which is after all that any of them reads from outside.
func (s *schedule) depths(task *Task) []int {
	level, leadsBack := make([]int, len(s.nodes)), task.Plan.hasLoop()
	for again := true; again; {
		again = false
		for _, i := range task.Nodes {
			for _, source := range s.nodes[i].Sources() {
				least := level[source] + 1
				if s.shareLoop(i, source) {
					least--
				}
				if level[i] < least {
					level[i], again = least, leadsBack
				}
			}
		}
	}
	return level
}

// assignLevels returns the last level that reads each node.
func (s *schedule) assignLevels(task *Task) (lastRead []int) {
	level := s.depths(task)
	lastRead = slices.Clone(level)
	for _, i := range task.Nodes {
		for _, source := range s.nodes[i].Sources() {
			lastRead[source] = max(lastRead[source], level[i])
		}
		for level[i] >= len(s.levels) {
			s.levels = append(s.levels, nil)
		}
		s.levels[level[i]] = append(s.levels[level[i]], i)
	}
	for _, i := range slices.Concat(task.Taps, task.Resident, task.Plan.feedSources()) {
		lastRead[i] = len(s.levels)
	}
	return lastRead
}

// checkMemory refuses a task whose lanes, each with a state and its taps, and
// whose runners, each with the buffers, cannot fit.
func (s *schedule) checkMemory(task *Task, lanes, runners int) error {
	plan, buffers := task.Plan, 0
	for _, width := range s.buffers {
		buffers += width
	}
	lane := len(plan.Initial) + s.rows*(plan.InputWidth+plan.Width(task.Taps...)+plan.Width(task.Resident...))
	return memory.Check("graph: running the model", float64(lanes)*float64(lane)+float64(runners*s.rows)*float64(buffers))
}

// assignBuffers lets a node reuse a buffer whose last reader has run.
func (s *schedule) assignBuffers(lastRead []int) {
	s.buffer = make([]int, len(s.nodes))
	free := map[int][]int{}
	released := make([][]int, len(s.levels)+1)
	for level, members := range s.levels {
		for _, i := range members {
			width := s.nodes[i].Port.Width
			if s.stateOnly[i] {
				width = 0
			}
			if len(free[width]) == 0 {
				free[width], s.buffers = []int{len(s.buffers)}, append(s.buffers, width)
			}
			s.buffer[i], free[width] = free[width][0], free[width][1:]
			released[lastRead[i]] = append(released[lastRead[i]], s.buffer[i])
		}
		for _, b := range released[level] {
			free[s.buffers[b]] = append(free[s.buffers[b]], b)
		}
	}
}

func (p *Plan) feedSources() []int {
	var sources []int
	for _, feed := range p.Feeds {
		sources = append(sources, feed.From)
	}
	return sources
}
