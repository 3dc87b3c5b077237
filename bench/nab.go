package main

import (
	"context"
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto/anomaly"
	"github.com/tarn-rc/tarn/series"
)

func init() {
	experiments = append(experiments, experiment{"detect-nab", detectNAB}, experiment{"detect-noise", detectNoise})
}

// anomalyWindow is the first and the last row of a labelled anomaly.
type anomalyWindow struct{ first, last int }

// nabScore sums the standard profile of the Numenta Anomaly Benchmark over files.
type nabScore struct{ sum, windows float64 }

func (s nabScore) value() float64 { return 100 * (s.sum + s.windows) / (2 * s.windows) }

// add scores one file. The first alarm in a window earns up to 1 and a missed window
// costs 1. Any alarm outside costs 0.11, or less if it comes just after a window.
func (s *nabScore) add(found []anomaly.Detection, windows []anomalyWindow) {
	sigmoid := func(x float64) float64 { return 2/(1+math.Exp(5*x)) - 1 }
	start := min(len(found)*15/100, 750)
	for _, w := range windows {
		if w.last < start {
			continue
		}
		from, earned := max(w.first, start), -1.0
		if at := slices.IndexFunc(found[from:w.last+1], func(d anomaly.Detection) bool { return d.Alarm }); at >= 0 {
			earned = sigmoid(-float64(w.last-from-at+1)/float64(w.last-w.first+1)) / sigmoid(-1)
		}
		s.sum, s.windows = s.sum+earned, s.windows+1
	}
	for t := start; t < len(found); t++ {
		cost := -0.11
		for _, w := range windows {
			if t >= w.first {
				cost = 0.11 * sigmoid(float64(max(t-w.last, 0))/float64(w.last-w.first))
			}
		}
		if found[t].Alarm {
			s.sum += cost
		}
	}
}

func readWindows(path string) (map[string][]anomalyWindow, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	records, err := csv.NewReader(file).ReadAll()
	windows := map[string][]anomalyWindow{}
	for i := 1; err == nil && i < len(records); i++ {
		var w anomalyWindow
		if w.first, err = strconv.Atoi(records[i][1]); err == nil {
			w.last, err = strconv.Atoi(records[i][2])
		}
		name := filepath.FromSlash(records[i][0])
		windows[name] = append(windows[name], w)
	}
	return windows, err
}

// detectNAB scores the default alarms. The detector's constants were settled on
// the first, third, fifth and so on of the files, in the order of their names.
func detectNAB(ctx context.Context, data dataFolder) ([]figure, error) {
	folder, err := data.path("nab")
	if err != nil {
		return nil, err
	}
	windows, err := readWindows(filepath.Join(folder, "windows.csv"))
	if err != nil {
		return nil, err
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "*", "*.csv.gz")) // The pattern is well formed.
	var halves [2]nabScore
	var took time.Duration
	rows := 0
	for i, path := range paths {
		name := path[len(folder)+1:]
		list, _, err := data.read(ctx, filepath.Join("nab", name), series.Options{AnySpacing: true, NoCodes: true})
		if err != nil {
			return nil, err
		}
		began := time.Now()
		found, err := anomaly.Detect(list[0])
		if err != nil {
			return nil, err
		}
		took, rows = took+time.Since(began), rows+len(found)
		halves[i%2].add(found, windows[name])
	}
	all := nabScore{halves[0].sum + halves[1].sum, halves[0].windows + halves[1].windows}
	return []figure{
		{Name: "score", Value: all.value(), AtLeast: new(70.0)},
		{Name: "score on the half that settled the constants", Value: halves[0].value()},
		{Name: "score on the other half", Value: halves[1].value()},
		{Name: "rows a second", Value: float64(rows) / took.Seconds(), AtLeast: new(20_000.0)},
	}, nil
}

// detectNoise counts alarms on seasons of 7 to 288 rows under Gaussian noise, with no anomaly.
func detectNoise(context.Context, dataFolder) (figures []figure, _ error) {
	const rows = 10_000
	random := rand.New(rand.NewPCG(1, 2))
	for _, columns := range []int{1, 4} {
		alarms, total := 0, 0
		for _, period := range []float64{7, 24, 50.5, 288} {
			for _, noise := range []float64{0.05, 0.3, 1} {
				m := mat.NewDense(rows, columns, nil)
				m.Apply(func(r, c int, _ float64) float64 {
					angle := 2*math.Pi*float64(r)/period + float64(c)
					return math.Sin(angle) + 0.4*math.Sin(2*angle+1) + noise*random.NormFloat64()
				}, m)
				found, err := anomaly.Detect(m)
				if err != nil {
					return nil, err
				}
				total += rows
				alarms += len(slices.DeleteFunc(found, func(d anomaly.Detection) bool { return !d.Alarm }))
			}
		}
		figures = append(figures, figure{Name: "false alarms in 5,000 rows, of columns: " + strconv.Itoa(columns), Value: 5000 * float64(alarms) / float64(total), AtMost: new(1.0)})
	}
	return figures, nil
}
