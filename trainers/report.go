package trainers

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/solvers"
)

// Report says what a fit did with the data.
type Report struct {
	Sequences int `json:"sequences"`
	Rows      int `json:"rows"`
	// Leading counts the rows dropped before every column had a value.
	Leading int `json:"leading"`
	// Passes counts the times that the model ran over the data.
	Passes int          `json:"passes"`
	Heads  []HeadReport `json:"heads"`
	// Validation is set if the penalty was chosen. If heads chose apart, it is
	// that of the first loop, or else of the first head.
	Validation *Validation `json:"validation,omitempty"`
	// DefaultDiverged says that the penalty was chosen unasked, because the
	// default left the loop unstable.
	DefaultDiverged bool `json:"default_diverged,omitempty"`
	// States holds, if asked for, the state at the end of each sequence, from
	// which a forecast continues with [graph.From].
	States []*graph.State `json:"-"`
	// Partial is, if asked for, the fit of the final readouts in a form that takes
	// more data, or that an [Online] learner continues.
	Partial *Partial `json:"-"`
}

// add counts in the data of another.
func (r *Report) add(other *Report) {
	r.Sequences, r.Rows, r.Leading = r.Sequences+other.Sequences, r.Rows+other.Rows, r.Leading+other.Leading
}

// HeadReport is the fit of one readout.
type HeadReport struct {
	Name string `json:"name"`
	// Estimates says which row of its targets the head learned to give.
	Estimates Alignment `json:"estimates,omitempty"`
	// Sites is the number of tied sites whose rows it learned from, or 0 if it is
	// not tied. Name is the first, and Rows counts them all.
	Sites int            `json:"sites,omitempty"`
	Rows  RowCounts      `json:"rows"`
	Fit   solvers.Report `json:"fit"`
	// Validation is set if the heads chose their penalties apart.
	Validation *Validation `json:"validation,omitempty"`
}

// headReport returns the part of a head's report that does not depend on its solver.
func (r *routing) headReport(head int, rows RowCounts) HeadReport {
	sites := r.sites(head)
	report := HeadReport{Name: r.plan.Nodes[head].Name, Estimates: r.alignment(sites[0].index), Rows: rows}
	if len(r.plan.Nodes[head].Sites) > 0 {
		report.Sites = len(sites)
	}
	return report
}

// RowCounts says what became of the steps that reached a readout.
type RowCounts struct {
	Used    int `json:"used"`
	Washout int `json:"washout"`
	Missing int `json:"missing"` // the target was a gap
	Filled  int `json:"filled"`  // an input was a gap
}

func (c *RowCounts) add(other RowCounts) {
	*c = RowCounts{c.Used + other.Used, c.Washout + other.Washout, c.Missing + other.Missing, c.Filled + other.Filled}
}

// Validation is how the penalty was chosen.
type Validation struct {
	Penalty    float64 `json:"penalty"`
	ClosedLoop bool    `json:"closed_loop"`
	// Windows is the number of held-out stretches, and Horizon the longest.
	Windows int `json:"windows"`
	Horizon int `json:"horizon"`
	// Candidates are in increasing order of penalty.
	Candidates []Candidate `json:"candidates"`
}

// Candidate is one penalty that was tried.
type Candidate struct {
	Penalty float64 `json:"penalty"`
	// Error is the mean over the windows, geometric in closed loop, of the RMS
	// error in deviations of the targets. A window that diverged counts as 10.
	Error    float64 `json:"error"`
	Diverged int     `json:"diverged"`
}
