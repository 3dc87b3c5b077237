package diffeq

import (
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
)

// history finds a DDE's lagged states: in the current window, in the ring of
// earlier steps that the state holds, or in the problem's history.
type history struct {
	*DDE
	shortest, longest float64
	capacity          int // of the ring
	origin            float64
	window            *denseOutput
	earlier           denseOutput // its times count from the origin
	lagged            [][]float64

	elapsed float64 // from the origin to the window
	middle  float64 // of the current step
}

// In a state, the ring's pieces follow its first index and its count.
const ringHeader = 2

// addHistory makes the integrator's equation one with lags.
func (it *Integrator) addHistory() error {
	dde, w := it.equation.delay, &it.windows
	p := &history{DDE: dde, shortest: slices.Min(dde.Lags), longest: slices.Max(dde.Lags),
		origin: w.From, window: &it.solution.pieces, earlier: it.solution.pieces}
	for range dde.Lags {
		p.lagged = append(p.lagged, linalg.Aligned(len(it.x)))
	}
	it.history, it.breakpoints, w.EndOnly = p, breakpoints(dde.Lags, w.Length, it.method.tableau.order), false
	it.drift = func(dx, x []float64, t float64) {
		for k, lag := range p.Lags {
			p.find(p.lagged[k], t, lag)
		}
		p.F(dx, x, p.lagged, it.solution.from+t)
	}
	capacity := float64(w.HistorySteps)
	if capacity == 0 {
		capacity = it.stepsInLag()
	}
	p.capacity = int(capacity)
	what := fmt.Sprintf("a delay history of %.3g steps", capacity)
	return memory.Check(what, 2*capacity*float64(p.earlier.pieceSize()))
}

// breakpoints lists the times within a window at which a derivative of x may jump.
// A jump at a window's edge comes back after each lag, one derivative higher,
// and stops mattering beyond the method's order.
func breakpoints(lags []float64, window float64, order int) []float64 {
	const most = 64 // beyond which the smoother jumps are left to the error control
	tiny := 1e-12 * max(window, slices.Max(lags))
	same := func(a, b float64) bool { return math.Abs(a-b) <= tiny }
	list := []float64{0}
	for depth := range order {
		grown := slices.Clone(list)
		for _, at := range list {
			for _, lag := range lags {
				if t := math.Mod(at+lag, window); !same(t, window) {
					grown = append(grown, t)
				}
			}
		}
		slices.Sort(grown)
		if grown = slices.CompactFunc(grown, same); depth > 0 && len(grown) > most {
			break
		}
		list = grown
	}
	return append(list[1:], window)
}

// stepsInLag is the default room for the past. It decides the size of saved
// states, so it must not change between releases.
func (it *Integrator) stepsInLag() float64 {
	w, m, lag := it.windows, it.method, it.history.longest
	windows := equalSteps(lag, w.Length)
	// Equal steps between stops are at least half of the longest, or else fill the gap.
	steps := min(2*math.Ceil(lag/m.step), windows*equalSteps(w.Length, m.step)) + windows*float64(len(it.breakpoints)) + 2
	if !m.adaptive() {
		return steps
	}
	// Steps are about tolerance^(1/order) time constants long, or several times that.
	perWindow := math.Round(2 * math.Pow(m.tolerance.rel, -1/float64(m.tableau.order)))
	if w.TimeScale > 0 {
		constants := w.Length / w.TimeScale
		perWindow = math.Round(perWindow*min(constants, 1+math.Log2(1+constants)) + min(constants, 1000))
	}
	const small = 1 << 13 // values, which cost little to keep whether or not they are needed
	return max(steps+windows*max(perWindow, 4), float64(small/it.history.earlier.pieceSize()))
}

// size is the number of values that the past takes in a state.
func (p *history) size() int {
	if p == nil {
		return 0
	}
	return ringHeader + p.capacity*p.earlier.pieceSize()
}

func (p *history) load(ring []float64, elapsed float64) {
	room := float64(p.capacity)
	p.earlier.first, p.earlier.count = int(readCount(ring[0], room-1)), int(readCount(ring[1], room))
	p.earlier.data, p.elapsed = ring[ringHeader:], elapsed
}

// save moves to the ring the steps of the window that the next one can reach.
func (p *history) save(ring []float64, length float64) error {
	reach, first := length-p.longest, 0
	for first < p.window.count-1 && p.window.piece(first).end() <= reach {
		first++
	}
	p.earlier.dropUntil(p.elapsed + reach)
	if need := p.earlier.count + p.window.count - first; need > p.capacity {
		return fmt.Errorf("%w: the longest lag spans %d steps, and there is room for %d; raise history_steps", ErrHistory, need, p.capacity)
	}
	for i := first; i < p.window.count; i++ {
		step := p.window.piece(i)
		copy(p.earlier.push(p.elapsed+step.start(), step.length()), step.coefficients())
	}
	ring[0], ring[1] = float64(p.earlier.first), float64(p.earlier.count)
	return nil
}

// find writes the state a lag before time t of the window.
func (p *history) find(dst []float64, t, lag float64) {
	t -= lag
	// The history need not meet the initial state. No step reads both, so its
	// middle says which is meant where they join.
	switch started := p.elapsed+p.middle > lag; {
	case started && p.window.count > 0 && (t > 0 || p.earlier.count == 0):
		p.window.at(dst, 0, t)
	case started && p.earlier.count > 0:
		p.earlier.at(dst, 0, p.elapsed+t)
	default:
		p.History(dst, p.origin+min(p.elapsed+t, 0))
	}
}

// limit shortens a step that is only a few lags long to one lag, which costs
// less than iterating it.
func (p *history) limit(h float64) float64 {
	if p != nil && h < 4*p.shortest {
		return min(h, p.shortest)
	}
	return h
}

// attemptDelayed is attempt for an equation with lags. A step longer than a lag
// reads its own dense output, so it is repeated on that of the try before,
// starting from a constant. Each try gains an order of accuracy.
func (it *Integrator) attemptDelayed(h float64) (float64, error) {
	it.history.middle = it.t + h/2
	if equalSteps(h, it.history.shortest) == 1 {
		return it.stepper.attempt(it.next, it.x, it.t, h)
	}
	guess, err := it.openPiece(h)
	if err != nil {
		return 0, err
	}
	defer func() { it.solution.pieces.count-- }()
	clear(guess)
	const maxTries, settled = 10, 0.1
	change, adaptive := it.spare[0], it.method.adaptive()
	for try := 1; try <= maxTries; try++ {
		copy(change, it.next)
		errorSize, err := it.stepper.attempt(it.next, it.x, it.t, h)
		if err != nil || math.IsNaN(errorSize) || errorSize == unconverged || !adaptive && try == it.method.tableau.order {
			return errorSize, err
		}
		if adaptive && try > 1 {
			combine(change, change, it.next, 0, []float64{-1})
			if it.method.tolerance.norm(change, it.x, it.next) <= settled {
				return errorSize, nil
			}
		}
		it.stepper.interpolate(guess, it.next, it.x, h)
	}
	return unconverged, nil
}
