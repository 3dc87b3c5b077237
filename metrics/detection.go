package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
)

func init() {
	Register("f1", F1{})
	Register("auc", AUC{})
	Register("symbol_error_rate", SymbolErrorRate{})
}

// checkedPair is newPair, and refuses values that are neither finite nor gaps in the truth.
func checkedPair(truth, estimate mat.Matrix) (pair, error) {
	p, err := newPair(truth, estimate)
	if err == nil {
		_, _, err = p.sums(func(total, []float64) {})
	}
	return p, err
}

// classes returns the rows without a gap in the truth, and the class of each. With
// several columns that is the largest. One column must hold 0 or 1.
func (p pair) classes() (rows, classes []int, err error) {
	for r := range p.truth.Rows {
		switch want := linalg.Row(p.truth, r); {
		case slices.ContainsFunc(want, math.IsNaN):
		case len(want) > 1:
			rows, classes = append(rows, r), append(classes, largest(want))
		case want[0] == 0 || want[0] == 1:
			rows, classes = append(rows, r), append(classes, int(want[0]))
		default:
			return nil, nil, fmt.Errorf("metrics: row %d has the truth %v; want 0 or 1, or a column for each class", r, want[0])
		}
	}
	if rows == nil {
		return nil, nil, ErrNoTruth
	}
	return rows, classes, nil
}

// F1 is the harmonic mean of precision and recall: 2·hits / (2·hits + misses + false
// alarms). One column marks events by 1, and the estimate raises an alarm from the
// threshold up. With a column for each class, the largest is chosen, and the score is
// the mean over the classes that occur or are chosen.
type F1 struct {
	Threshold *float64 `setting:"threshold" default:"0.5" help:"for one column: the least estimate that is an alarm"`
}

// Score implements [Metric].
func (m F1) Score(truth, estimate mat.Matrix) (float64, error) {
	m, badSettings := settings.Resolve(m)
	p, err := checkedPair(truth, estimate)
	if err = cmp.Or(badSettings, err); err != nil {
		return 0, err
	}
	rows, classes, err := p.classes()
	if err != nil {
		return 0, err
	}
	hits, mentions := make([]int, max(p.truth.Cols, 2)), make([]int, max(p.truth.Cols, 2))
	for k, r := range rows {
		got := linalg.Row(p.estimate, r)
		chosen := largest(got)
		if len(got) == 1 {
			chosen = oneIf(got[0] >= *m.Threshold)
		}
		hits[chosen] += oneIf(chosen == classes[k])
		mentions[chosen]++
		mentions[classes[k]]++
	}
	var sum, count float64
	for class := oneIf(p.truth.Cols == 1); class < len(hits); class++ {
		if mentions[class] > 0 {
			sum, count = sum+2*float64(hits[class])/float64(mentions[class]), count+1
		}
	}
	if count == 0 {
		return 0, errors.New("metrics: f1 needs an event or an alarm, and there is neither")
	}
	return sum / count, nil
}

// HigherIsBetter implements [Metric].
func (F1) HigherIsBetter() bool { return true }

// AUC is the area under the ROC curve: the chance that an event has a higher estimate
// than another row, with ties counted as half. The truth is as for [F1]. With a column
// for each class, it is the mean over those that occur, each against the rest.
type AUC struct{}

// Score implements [Metric].
func (AUC) Score(truth, estimate mat.Matrix) (float64, error) {
	p, err := checkedPair(truth, estimate)
	if err != nil {
		return 0, err
	}
	rows, classes, err := p.classes()
	if err != nil {
		return 0, err
	}
	var sum, count float64
	for c := range p.truth.Cols {
		var events, others []float64
		for k, r := range rows {
			score := linalg.Row(p.estimate, r)[c]
			if classes[k] == c+oneIf(p.truth.Cols == 1) {
				events = append(events, score)
			} else {
				others = append(others, score)
			}
		}
		if events == nil || others == nil {
			continue
		}
		slices.Sort(others)
		wins := 0.0
		for _, score := range events {
			below, _ := slices.BinarySearch(others, score)
			notAbove, _ := slices.BinarySearch(others, math.Nextafter(score, math.Inf(1)))
			wins += float64(below+notAbove) / 2
		}
		sum, count = sum+wins/float64(len(events))/float64(len(others)), count+1
	}
	if count == 0 {
		return 0, errors.New("metrics: auc needs rows of two classes, and the truth has one")
	}
	return sum / count, nil
}

// HigherIsBetter implements [Metric].
func (AUC) HigherIsBetter() bool { return true }

// SymbolErrorRate is the share of known values whose estimate is not nearest to the
// true symbol.
type SymbolErrorRate struct {
	Symbols []float64 `setting:"symbols" help:"the values that may be sent; by default those in the truth"`
}

// Score implements [Metric].
func (m SymbolErrorRate) Score(truth, estimate mat.Matrix) (float64, error) {
	const mostSymbols = 256
	p, err := checkedPair(truth, estimate)
	if err != nil {
		return 0, err
	}
	var sent, received []float64
	for r := range p.truth.Rows {
		for c, want := range linalg.Row(p.truth, r) {
			if !math.IsNaN(want) {
				sent, received = append(sent, want), append(received, linalg.Row(p.estimate, r)[c])
			}
		}
	}
	symbols := m.Symbols
	if len(symbols) == 0 {
		symbols = sent
	}
	symbols = slices.Compact(slices.Sorted(slices.Values(symbols)))
	if len(symbols) < 2 || len(m.Symbols) == 0 && len(symbols) > mostSymbols {
		return 0, fmt.Errorf("metrics: symbol_error_rate found %d different symbols; want 2 to %d, or list them in symbols", len(symbols), mostSymbols)
	}
	wrong := 0
	for i, want := range sent {
		k, known := slices.BinarySearch(symbols, want)
		if !known {
			return 0, fmt.Errorf("metrics: the truth has %v, which is not among the symbols %v", want, symbols)
		}
		wrong += oneIf(k > 0 && received[i] < (symbols[k-1]+want)/2 || k+1 < len(symbols) && received[i] >= (want+symbols[k+1])/2)
	}
	return float64(wrong) / float64(len(sent)), nil
}

// HigherIsBetter implements [Metric].
func (SymbolErrorRate) HigherIsBetter() bool { return false }
