package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/series"
)

// DiagnoseOptions are the settings of each measure. The zero value gives the defaults.
type DiagnoseOptions struct {
	Capacity    metrics.ProcessingCapacity `setting:"capacity"`
	Rank        metrics.Rank               `setting:"rank"`
	Consistency metrics.Consistency        `setting:"consistency"`
	// Node names a model's reservoir. The default is the first of its widest.
	Node string
}

// Diagnosis is the measures of a reservoir. One that could not be taken is nil, and
// the notices say why.
type Diagnosis struct {
	// Node is a model's reservoir, and Columns are a recorded one's states.
	Node    string   `json:"node,omitempty"`
	Columns []string `json:"columns,omitempty"`

	Capacity    *metrics.Capacities `json:"capacity,omitempty"`
	Ranks       *metrics.Ranks      `json:"ranks,omitempty"`
	Consistency *float64            `json:"consistency,omitempty"`
	Dynamics
	Notices []string `json:"notices,omitempty"`

	// States are the first few hundred rows after a washout.
	States mat.Matrix `json:"-"`
}

// shownRows is the length of [Diagnosis.States].
const shownRows = 200

// Diagnose measures a reservoir from a table of recorded rows. Its Columns are the
// states, its one Target is the input that drove them, and each series is one run.
func Diagnose(ctx context.Context, t *series.Table, o DiagnoseOptions) (*Diagnosis, error) {
	if _, err := settings.Resolve(o); err != nil {
		return nil, misusef("%v", err)
	}
	if len(t.Schema.Targets) != 1 || t.Schema.Drivers != nil || o.Node != "" {
		return nil, misusef("recorded rows have one input and their states, with no drivers and no node")
	}
	d, width := &Diagnosis{Columns: t.Schema.Columns}, len(t.Schema.Columns)
	var recordings []metrics.Recording
	for _, s := range t.Series {
		if s.Len == 0 {
			continue
		}
		rows, err := s.Values(0, s.Len)
		if err != nil {
			return nil, err
		}
		recordings = append(recordings, metrics.Recording{Input: mat.Col(nil, width, rows), States: rows.Slice(0, s.Len, 0, width)})
		if first := min(shownRows, s.Len/10); d.States == nil {
			d.States = rows.Slice(first, min(first+shownRows, s.Len), 0, width)
		}
	}
	var badCapacity, badRanks error
	d.Capacity, badCapacity = o.Capacity.MeasureRecorded(ctx, recordings...)
	d.Ranks, badRanks = o.Rank.MeasureRecorded(ctx, recordings...)
	consistency, badConsistency := o.Consistency.MeasureRecorded(ctx, recordings...)
	if err := d.conclude(ctx, consistency, badCapacity, badRanks, badConsistency); err != nil {
		return nil, err
	}
	if d.Capacity != nil && d.Capacity.Constant != nil {
		var names []string
		for _, c := range d.Capacity.Constant {
			names = append(names, d.Columns[c])
		}
		d.notef("left out %s (constant)", phrase.QuoteAll(names))
	}
	return d, nil
}

// conclude notes what the three measures lack. It is an error if none could be taken.
func (d *Diagnosis) conclude(ctx context.Context, consistency float64, badCapacity, badRanks, badConsistency error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if badCapacity != nil && badRanks != nil && badConsistency != nil {
		return errors.New(strings.TrimPrefix(badCapacity.Error(), "metrics: "))
	}
	if d.took("capacity", badCapacity) && d.Capacity.Cut != nil {
		d.notef("the capacity is a lower bound: in degree %s, the search reached its limit on lags, terms or rows while it still found some",
			strings.ReplaceAll(strings.Trim(fmt.Sprint(d.Capacity.Cut), "[]"), " ", ", "))
	}
	if d.took("rank", badRanks) && d.Ranks.Generalisation == nil {
		d.notef("no generalisation rank: the same last few inputs must come more often than there are states")
	}
	if errors.Is(badConsistency, metrics.ErrNoRepeats) {
		d.notef("no consistency: the same long stretch of input must come twice, in one run or in several")
	} else if d.took("consistency", badConsistency) {
		d.Consistency = &consistency
	}
	return nil
}

// took reports whether a measure succeeded, and otherwise notes why not.
func (d *Diagnosis) took(measure string, err error) bool {
	if err != nil {
		d.notef("no %s: %s", measure, strings.TrimPrefix(err.Error(), "metrics: "))
	}
	return err == nil
}

func (d *Diagnosis) notef(format string, args ...any) {
	d.Notices = append(d.Notices, fmt.Sprintf(format, args...))
}
