package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

func inspectCommand(c *console) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "inspect FILE",
		Short:   "Show a model's nodes, settings, columns and fit report",
		Example: "  tarn inspect sales.tarn",
		Args:    oneArgument("a model file"),
		RunE: func(_ *cobra.Command, args []string) error {
			m, err := pipeline.Load(args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return writeJSON(c.out, inspect(m))
			}
			return writeColumns(c.out, inspect(m).text())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

type inspection struct {
	Task    pipeline.Task     `json:"task"`
	Seed    uint64            `json:"seed"`
	Nodes   []inspectedNode   `json:"nodes"`
	Schema  *series.Schema    `json:"schema,omitempty"`
	Classes trainers.Classes  `json:"classes,omitempty"`
	History *pipeline.History `json:"history,omitempty"`
	Report  *trainers.Report  `json:"report,omitempty"`
	Tuning  *auto.Report      `json:"tuning,omitempty"`
	// Intervals says whether the model can give prediction intervals.
	Intervals bool             `json:"intervals,omitempty"`
	Ranges    []pipeline.Range `json:"ranges,omitempty"`
	// Calendar says whether the model needs dates, and Holidays names those that it knows.
	Calendar bool   `json:"calendar,omitempty"`
	Holidays string `json:"holidays,omitempty"`
	// Parts take the place of all but the task and the schema. Each serves the series of its ID.
	Parts    []inspection `json:"parts,omitempty"`
	Separate bool         `json:"separate,omitempty"`
	ID       string       `json:"id,omitempty"`

	columns, inputs []string
}

type inspectedNode struct {
	Name       string            `json:"name"`
	Kind       string            `json:"kind"`
	Width      int               `json:"width"`
	Inputs     []string          `json:"inputs,omitempty"`
	FedBy      string            `json:"fed_by,omitempty"`
	TiedTo     string            `json:"tied_to,omitempty"`
	Observer   bool              `json:"observer,omitempty"`
	Unfitted   bool              `json:"unfitted,omitempty"`
	Calibrated bool              `json:"calibrated,omitempty"`
	Settings   map[string]string `json:"settings,omitempty"`

	ordered []string // key=value
}

func inspect(m *pipeline.Model) inspection {
	if m.Parts != nil {
		found := inspection{Task: m.Task(), Seed: m.Parts[0].Graph.Plan().Seed, Schema: m.Schema, Separate: m.Separate}
		for _, part := range m.Parts {
			own := inspect(part.Model)
			own.ID = part.ID
			found.Parts = append(found.Parts, own)
		}
		return found
	}
	plan := m.Graph.Plan()
	found := inspection{Task: m.Task(), Seed: plan.Seed, Schema: m.Schema, Classes: m.Classes, Report: m.Fit, Tuning: m.Tuning, Intervals: m.Intervals != nil}
	found.Ranges, found.columns = m.Ranges, m.Columns
	if found.Calendar = m.ReadsCalendar(); found.Calendar && m.Tuning.ReadsHolidays() && m.Holidays != nil {
		found.Holidays = m.Holidays.Name
	}
	if m.Schema != nil {
		found.inputs = m.InputNames()
	}
	if m.History != (pipeline.History{}) && found.Task == pipeline.Forecaster {
		found.History = &m.History
	}
	for _, v := range plan.Nodes {
		node := inspectedNode{Name: v.Name, Kind: settings.NameOf(v.Settings), Width: v.Port.Width, Unfitted: !v.Ready(), Settings: map[string]string{}}
		node.Observer = v.Observer
		if len(v.Sites) > 0 && plan.Nodes[v.Sites[0]].Name != v.Name {
			node.TiedTo = plan.Nodes[v.Sites[0]].Name
		}
		for _, source := range v.Sources() {
			node.Inputs = append(node.Inputs, plan.Nodes[source].Name)
		}
		effective, calibrated := v.Effective()
		node.Calibrated = calibrated
		for _, s := range settings.Describe(effective) {
			if s.Value != "" {
				node.Settings[s.Key], node.ordered = s.Value, append(node.ordered, s.Key+"="+s.Value)
			}
		}
		found.Nodes = append(found.Nodes, node)
	}
	for _, feed := range plan.Feeds {
		found.Nodes[feed.To].FedBy = plan.Nodes[feed.From].Name
	}
	return found
}

func (n inspection) text() string {
	var text strings.Builder
	line := func(name string, values ...string) {
		if value := strings.Join(values, ", "); value != "" {
			fmt.Fprintf(&text, "%s\t%s\n", name, value)
		}
	}
	line("series", n.ID)
	line("task", string(n.Task))
	line("seed", fmt.Sprint(n.Seed))
	if s := n.Schema; s != nil {
		line("columns", s.Columns...)
		for _, driver := range s.Drivers {
			line("driver", strings.TrimSuffix(driver.Name+": "+phrase.List(driver.Categories), ": "))
		}
		line("targets", s.Targets...)
		line("id", s.ID)
		line("label", s.Label)
		line("time", s.Time...)
		if s.Step != nil {
			line("step", s.Step.String())
		}
	}
	if n.Calendar {
		line("calendar", "read from each row's date")
	}
	line("holidays", n.Holidays)
	line("classes", n.Classes...)
	if n.History != nil {
		line("history", "at least "+phrase.Count(n.History.Rows, "row"))
		line("scale", string(n.History.Scale))
	}
	for c, r := range n.Ranges[:min(len(n.Ranges), len(n.inputs), 8)] {
		line("range", strings.TrimSuffix(fmt.Sprintf("%s: %.6g to %.6g, %s", n.inputs[c], r.Least, r.Most, r.Effect), ", "))
	}
	if n.Parts != nil {
		line("parts", phrase.Count(len(n.Parts), "model"))
	}
	if r := n.Report; r != nil {
		line("data", phrase.Count(r.Rows, "row")+" in "+phrase.Count(r.Sequences, "sequence"))
		for _, head := range r.Heads {
			line("fit", fmt.Sprintf("%s: %s by %s, penalty %v; rows: %d used, %d washout, %d missing, %d filled%s", head.Name,
				phrase.Count(head.Fit.Features, "feature"), head.Fit.Solver, head.Fit.Alpha, head.Rows.Used, head.Rows.Washout, head.Rows.Missing, head.Rows.Filled, describeHead(head)))
		}
		if v := r.Validation; v != nil {
			line("penalty", fmt.Sprintf("%v, chosen among %d by %s on %s", v.Penalty, len(v.Candidates), validationName(v), phrase.Count(v.Windows, "window")))
		}
	}
	if n.Intervals {
		line("intervals", "yes")
	}
	if r := n.Tuning; r != nil {
		line("tuning", phrase.Count(r.Trials, "trial")+" at effort "+string(r.Effort))
		for k, summary := range describeTuning(r, n.columns, n.Schema) {
			line("tuning", summary)
			for _, member := range r.Groups[k].Members {
				line("member", member.String())
			}
		}
	}
	text.WriteString("\n")
	for _, node := range n.Nodes {
		text.WriteString(node.text())
	}
	for _, part := range n.Parts {
		text.WriteString(part.text() + "\n")
	}
	return text.String()
}

// describeHead returns the end of a head's line: its sites, and which row it estimates.
func describeHead(head trainers.HeadReport) (text string) {
	if head.Sites > 0 {
		text += ", at " + phrase.Count(head.Sites, "tied site")
	}
	if head.Estimates != "" {
		text += "; estimates the " + string(head.Estimates)
	}
	return text
}

func (n inspectedNode) text() string {
	text := fmt.Sprintf("%s: %s, width %d", n.Name, n.Kind, n.Width)
	if n.Inputs != nil {
		text += ", reads " + strings.Join(n.Inputs, " and ")
	}
	if n.TiedTo != "" {
		text += ", tied to " + n.TiedTo
	}
	if n.Observer {
		text += ", an observer"
	}
	if n.FedBy != "" {
		text += ", fed by " + n.FedBy
	}
	if n.Calibrated {
		text += ", calibrated"
	}
	if n.Unfitted {
		text += ", not fitted"
	}
	return strings.Join(append([]string{text}, n.ordered...), "\n    ") + "\n"
}
