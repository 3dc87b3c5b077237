package viz

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/label"
	"github.com/tarn-rc/tarn/internal/settings"
)

// kind returns a node's type, with what has been done to it.
func kind(v *graph.Vertex) string {
	name := settings.NameOf(v.Settings)
	switch {
	case v.Learns(graph.Supervised) && v.Ready():
		return name + ", fitted"
	case v.Learns(graph.Supervised):
		return name + ", not fitted"
	}
	return name
}

// title returns the name of an item, or those of its first and last copies.
func (it *item) title() string {
	if len(it.names) == 1 {
		return it.trimSeparator(it.names[0])
	}
	return it.trimSeparator(it.names[0]) + " … " + it.trimSeparator(it.names[len(it.names)-1])
}

// placement is where an item is drawn.
type placement struct {
	prefix string // the names of the parts around it that are too small for a frame
	copies int    // of the part around it
	tied   bool   // a frame around it already says that it is tied
}

// notes returns the line that says how an item is repeated and tied, if it is.
func (o *outline) notes(it *item, at placement) []string {
	var notes []string
	counts := o.counts(it)
	if len(it.names) > 1 {
		notes = append(notes, "x "+rangeText(counts))
	}
	if len(counts) < at.copies {
		notes = append(notes, fmt.Sprintf("in %d of %d", len(counts), at.copies))
	}
	if tie := o.tie(it); tie != "" && !at.tied {
		notes = append(notes, tie)
	}
	if notes == nil {
		return nil
	}
	return []string{strings.Join(notes, ", ")}
}

// tie says whose weights an item has. A frame gets such a note only if all its nodes are
// tied to the matching nodes of another part.
func (o *outline) tie(it *item) string {
	owners, untied := map[string]bool{}, false
	var owner string
	for _, i := range it.nodes {
		first, ok := strings.CutSuffix(o.plan.Nodes[o.plan.FirstSite(i)].Name, strings.Join(o.paths[i][it.depth+1:], ""))
		if ok && o.plan.Nodes[i].Sites != nil {
			owners[first], owner = true, first
		} else {
			untied = true
		}
	}
	switch {
	case len(owners) == 0, it.children != nil && (untied || len(owners) > 1):
		return ""
	case untied:
		return "some tied"
	case len(owners) > 1:
		return "tied in groups"
	case slices.ContainsFunc(it.nodes, func(i int) bool { return o.prefix(i, it.depth+1) == owner }):
		return "tied"
	}
	return "tied to " + it.trimSeparator(owner)
}

// settingsOf returns the settings of a box's nodes. One that varies among them has
// its range as its value.
func (o *outline) settingsOf(box *item) (merged []settings.Setting, calibrated bool) {
	var all []settings.Setting
	for _, i := range box.nodes {
		v := &o.plan.Nodes[i]
		effective, adapted := v.Effective()
		calibrated = calibrated || adapted
		all = append(all, slices.DeleteFunc(settings.Describe(effective), func(s settings.Setting) bool {
			return s.Key == "width" && s.Value == fmt.Sprint(v.Port.Width) // its edges show that
		})...)
	}
	for _, same := range groupBy(all, func(s settings.Setting) string { return s.Key }) {
		s, values := same[0], make([]string, len(same))
		for k, one := range same {
			values[k], s.Show = rounded(one.Value), s.Show || one.Changed()
		}
		s.Value = summarise(values)
		merged = append(merged, s)
	}
	return merged, calibrated
}

// rounded gives four digits to each number of a value or a list, except whole ones.
func rounded(value string) string {
	items := strings.Split(value, ",")
	for k, text := range items {
		switch v, err := strconv.ParseFloat(text, 64); {
		case err != nil || !strings.Contains(text, "."):
		case math.Abs(v) == math.MaxFloat64: // it stands for no limit, since a model file holds no infinity
			items[k] = strings.Replace(text, fmt.Sprint(math.MaxFloat64), "∞", 1)
		default:
			items[k] = strconv.FormatFloat(v, 'g', 4, 64)
		}
	}
	return strings.Join(items, ",")
}

// summarise returns the value that copies share, or else their range or their choices.
func summarise(values []string) string {
	const longest = 28
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	if len(values) == 1 {
		return label.Line(values[0], longest)
	}
	numbers := map[string]float64{}
	for _, text := range values {
		if v, err := strconv.ParseFloat(text, 64); err == nil {
			numbers[text] = v
		}
	}
	if len(numbers) == len(values) {
		slices.SortFunc(values, func(a, b string) int { return cmp.Compare(numbers[a], numbers[b]) })
		return values[0] + " to " + values[len(values)-1]
	}
	values[0] = cmp.Or(values[0], "unset")
	if choices := strings.Join(values, " or "); len(choices) <= longest {
		return choices
	}
	return "varies"
}

// rangeText returns the range of some whole numbers.
func rangeText(numbers []int) string {
	return summarise([]string{strconv.Itoa(slices.Min(numbers)), strconv.Itoa(slices.Max(numbers))})
}

// settingLines lists the settings that the detail asks for.
func (d Detail) settingLines(all []settings.Setting) (lines []string) {
	const maxLines = 12
	for _, s := range all {
		if s.Value != "" && (d == AllSettings || d == KeySettings && s.Show) {
			lines = append(lines, s.Key+" = "+s.Value)
		}
	}
	if d == AllSettings {
		return lines
	}
	return truncate(lines, maxLines)
}

// truncate returns at most n lines, of which the last counts any that were left out.
func truncate(lines []string, n int) []string {
	if len(lines) <= n {
		return lines
	}
	return append(lines[:n-1], fmt.Sprintf("and %d more", len(lines)-n+1))
}

// heading returns the first lines of a box: its name, its type and its notes.
func (d *diagram) heading(box *item, at placement) []string {
	v := &d.plan.Nodes[box.nodes[0]]
	lines := []string{at.prefix + box.title()}
	if d.Detail != Names && kind(v) != lines[0] {
		lines = append(lines, "("+kind(v)+")")
	}
	if d.Detail != Names && v.IsInput() && len(d.plan.Inputs) > 1 && len(box.nodes) == 1 {
		noun := "columns "
		if v.Columns.Len() == 1 {
			noun = "column "
		}
		lines = append(lines, noun+rangeText([]int{v.Columns.Start + 1, v.Columns.End}))
	}
	return append(lines, d.notes(box, at)...)
}
