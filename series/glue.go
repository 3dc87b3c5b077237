package series

import "fmt"

// glues returns an error if the column shows that the table holds several series.
// Those that take turns on a time axis show by their repeated stamps. A numeric
// column that comes round is the data itself, unless the table has other values.
func (p *profile) glues(timed, valued bool) error {
	runs := p.changes > 0 && 2*p.longRuns > p.changes+1
	switch {
	case p.blocks && runs:
		return fmt.Errorf("the column %s has %d values that each fill one block of rows, as if the table held that many series; give %s, or %s to read them as one",
			quote(p.name), p.changes+1, optID.Is(p.name), optIgnore.Is([]string{p.name}))
	case timed:
		return nil
	}
	restarts := p.single && p.counts && !p.rises
	// A model that was fitted beside the column took its rounds for a cycle.
	suspect := func() bool { return valued && !p.model.had(p.name) && !p.isCycle() }
	switch {
	case p.isID && p.recurs, p.turns.taken() && (p.whole || p.kind == textual) && suspect():
		return fmt.Errorf("the column %s has values that take turns, as if the table held several series; give %s, or %s to read them as one",
			quote(p.name), optID.Is(p.name), optIgnore.Is([]string{p.name}))
	case p.isStep && (p.rises && runs || restarts), restarts && suspect():
		return fmt.Errorf("the column %s counts steps and repeats them, as if the table held several series; give %s with the column that tells them apart, or %s to read them as one",
			quote(p.name), optID, optIgnore.Is([]string{p.name}))
	}
	return nil
}
