package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/sweep"
)

// Summary says what a study found, a sentence to a line: the winner, how sure its
// lead is, the size of the Pareto front and what mattered. It is empty without a winner.
func (r Report) Summary() (lines []string) {
	best, err := r.Best()
	if err != nil {
		return nil
	}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	add("best: trial %d, %s, with %s", best.Number, r.scores(best), best.Params)
	if best.SignPreserving {
		add("its power is sign-preserving, as in every trial; to repeat it in a fit, set sign_preserving=true")
	}
	if r.Seeds > 2 {
		add("its median over %d seeds is %.4g", r.Seeds, best.Median())
	}
	switch lead := r.Lead(); {
	case lead == nil:
	case lead.Margin == 0:
		add("it ties with trial %d", lead.RunnerUp)
	case lead.Clear:
		add("it leads trial %d by %.2g, which is more than the seeds' scatter of %.2g", lead.RunnerUp, lead.Margin, lead.Scatter)
	default:
		add("it leads trial %d by %.2g, which is within the seeds' scatter of %.2g", lead.RunnerUp, lead.Margin, lead.Scatter)
	}
	if len(r.Others) > 0 {
		add("the Pareto front has %s", phrase.Count(len(r.Front()), "trial"))
	}
	if r.Importances != nil {
		add("importance: %s", shares(slices.Clone(r.Importances)))
	}
	switch held := r.Holdout; {
	case held == nil:
	case held.Status == sweep.Complete:
		add("on the holdout: %s", r.scores(*held))
	default:
		add("on the holdout: %s: %s", held.Status, held.Reason)
	}
	return lines
}

func (r Report) scores(t sweep.Trial) string {
	var parts []string
	for _, g := range r.Goals() {
		switch score, ok := r.Score(t, g.Name); {
		case ok && 1e4 <= score && score < 1e9:
			parts = append(parts, fmt.Sprintf("%s %.0f", g.Name, score))
		case ok:
			parts = append(parts, fmt.Sprintf("%s %.4g", g.Name, score))
		}
	}
	return strings.Join(parts, ", ")
}

func shares(importances []sweep.Importance) string {
	slices.SortStableFunc(importances, func(a, b sweep.Importance) int { return cmp.Compare(b.Share, a.Share) })
	var parts []string
	for _, importance := range importances {
		parts = append(parts, fmt.Sprintf("%s %.0f%%", importance.Name, 100*importance.Share))
	}
	return strings.Join(parts, ", ")
}
