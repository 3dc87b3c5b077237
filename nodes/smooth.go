package nodes

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/memory"
)

func init() { Register("smooth", Smooth{}) }

// Smooth is the running mean of the rows that lie whole periods apart:
//
//	y[t] = y[t-period] + max(rate, 1/n)·(x[t] - y[t-period])
//
// where x[t] is the nth such row. With a period of 1 it follows a level, and
// with a season's length the season's shape.
type Smooth struct {
	Period int      `setting:"period" default:"1" min:"1" max:"16777216" show:"true" help:"rows between those that are averaged"`
	Rate   *float64 `setting:"rate" default:"0.1" min:"0" max:"1" show:"true" help:"the least weight of the newest row; at 0 all weigh the same"`
}

// Build implements [graph.Node].
func (n Smooth) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	if err != nil {
		return nil, err
	}
	return statefulTransform{transform{width, func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		runningMeans(s, out, in[0], *n.Rate)
		return nil
	}}, n.Period * width}, memory.Check("the running means", float64(n.Period)*float64(width))
}

// runningMeans is [Smooth], with as long a period as the state has rows.
func runningMeans(s *graph.NodeState, y, x graph.Block, rate float64) {
	period := int64(len(s.Values) / x.Cols)
	count, first := float64(s.Step/period+1), int(s.Step%period)*x.Cols
	share := func(count float64) float64 {
		if rate*count < 1 {
			return 1 / count
		}
		return rate
	}
	if period == 1 && x.Cols <= narrowRow { // each mean stays in a register
		for c, mean := range s.Values {
			for i, n := c, count; i < len(x.Data); i, n = i+x.Cols, n+1 {
				mean += share(n) * (x.Data[i] - mean)
				y.Data[i] = mean
			}
			s.Values[c] = mean
		}
		return
	}
	for done := 0; done < len(x.Data); count, first = count+1, 0 {
		means := s.Values[first:min(len(s.Values), first+len(x.Data)-done)]
		newest, out, weight := x.Data[done:][:len(means)], y.Data[done:][:len(means)], share(count)
		for i, mean := range means {
			mean += weight * (newest[i] - mean)
			means[i], out[i] = mean, mean
		}
		done += len(means)
	}
}
