package tarn_test

import (
	"bytes"
	"flag"
	"math"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

// TestMain makes the properties seeded and quick. For a longer search, run
//
//	go test -run Properties . -rapid.seed=0 -rapid.checks=500
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "5", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// rounding is what may separate two orders of arithmetic, once a readout has
// amplified it.
const rounding = 1e-6

func TestPropertiesOfRandomGraphs(t *testing.T) {
	for _, kind := range kinds() {
		t.Run(kind, rapid.MakeCheck(func(t *rapid.T) { newSubject(t, randomGraph(t, kind, nothing)).check() }))
	}
}

func TestPropertiesOfPartsTiesAndLoops(t *testing.T) {
	kinds := kinds()
	for group := range slices.Chunk(kinds, (len(kinds)+5)/6) {
		t.Run(group[0], rapid.MakeCheck(func(t *rapid.T) {
			newSubject(t, randomGraph(t, rapid.SampledFrom(group).Draw(t, "kind"), cells)).check()
		}))
	}
}

func (s *subject) check() {
	s.tiledEqualsStepped()
	s.batchEqualsOneByOne()
	s.anyWorkersGiveTheSameBits()
	s.reloadIsTheIdentity()
	s.aPartEqualsItsModel()
	s.simdAgreesWithPlainGo()
}

// subject is a random model, and its estimates for a batch of tables with gaps.
type subject struct {
	t               *rapid.T
	unfitted, model *graph.Model
	tables          []mat.Matrix
	want            []*mat.Dense
}

func newSubject(t *rapid.T, unfitted *graph.Model) *subject {
	s := &subject{t: t, unfitted: unfitted}
	// Sixteen or more run in batches, and 64 at a time.
	for i := range rapid.SampledFrom([]int{3, 19, 70}).Draw(t, "sequences") {
		table := signal(1+(37+i)%(38/(1+i/8)+1), s.unfitted.InputWidth(), i)
		for r := 20 + i%3; r < min(24, table.RawMatrix().Rows); r++ {
			for c := range s.unfitted.InputWidth() - i%3 {
				table.Set(r, c, math.NaN())
			}
		}
		s.tables = append(s.tables, table)
	}
	var err error
	if s.model, err = s.fit(); err == nil {
		s.want, err = s.model.ObserveBatch(t.Context(), s.tables)
	}
	if err != nil {
		t.Skip(err) // such as the logarithm of a negative number
	}
	return s
}

func (s *subject) fit() (*graph.Model, error) {
	model, _, err := trainers.Fit(s.t.Context(), s.unfitted, lessons(s.unfitted, 60, 9, 31, 17), trainers.Options{})
	return model, err
}

func (s *subject) agree(what string, want, got *mat.Dense, tolerance float64) {
	s.t.Helper()
	if want.IsEmpty() != got.IsEmpty() || !want.IsEmpty() && !mat.EqualApprox(want, got, tolerance) {
		s.t.Fatalf("%s:\nwant %v\ngot  %v", what, want.RawMatrix(), got.RawMatrix())
	}
}

func (s *subject) reproduces(what string, model *graph.Model, tolerance float64) {
	got, err := model.ObserveBatch(s.t.Context(), s.tables)
	require.NoError(s.t, err, what)
	for i := range got {
		s.agree(what, s.want[i], got[i], tolerance)
	}
}

func (s *subject) tiledEqualsStepped() {
	stepper, err := s.model.NewStepper()
	require.NoError(s.t, err)
	state, out := s.model.NewState(), make([]float64, s.model.OutputWidth())
	var stepped []float64
	for r := range s.tables[0].(*mat.Dense).RawMatrix().Rows {
		estimated, err := stepper.Observe(state, mat.Row(nil, r, s.tables[0]), out)
		if require.NoError(s.t, err); estimated {
			stepped = append(stepped, out...)
		}
	}
	s.agree("stepped", s.want[0], mat.NewDense(len(stepped)/len(out), len(out), stepped), rounding)
}

func (s *subject) batchEqualsOneByOne() {
	for i, table := range s.tables {
		state := s.model.NewState()
		state.Sequence = uint64(i)
		alone, err := s.model.Observe(s.t.Context(), table, graph.From(state))
		require.NoError(s.t, err)
		s.agree("alone", s.want[i], alone, rounding)
	}
}

func (s *subject) anyWorkersGiveTheSameBits() {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(rapid.SampledFrom([]int{1, 3, 7}).Draw(s.t, "workers")))
	model, err := s.fit()
	require.NoError(s.t, err)
	s.reproduces("other workers", model, 0)
}

func (s *subject) reloadIsTheIdentity() {
	saved := &modelfile.File{Model: s.model, State: s.model.NewState()}
	_, err := s.model.Observe(s.t.Context(), s.tables[0], graph.Advance(saved.State))
	require.NoError(s.t, err)
	var first, second bytes.Buffer
	require.NoError(s.t, saved.Write(&first))
	loaded, err := modelfile.Parse(first.Bytes())
	require.NoError(s.t, err)
	require.NoError(s.t, loaded.Write(&second))
	require.True(s.t, bytes.Equal(first.Bytes(), second.Bytes()), "the file changed")
	s.reproduces("loaded", loaded.Model, 0)

	want, _ := s.model.Observe(s.t.Context(), s.tables[1], graph.From(saved.State))
	got, _ := loaded.Model.Observe(s.t.Context(), s.tables[1], graph.From(loaded.State))
	s.agree("resumed", want, got, 0)
}

func (s *subject) aPartEqualsItsModel() {
	plan, g := s.model.Plan(), graph.New(0)
	u := g.Add("u", plan.Nodes[plan.Inputs[0]].Built)
	part := g.AddPart("part", s.model, u, g.Add("d", nodes.Input{Width: 1}))
	for _, feed := range plan.Feeds {
		g.Feed(part.Node(plan.Nodes[feed.From].Name), u)
	}
	whole, err := g.Compile()
	require.NoError(s.t, err)
	s.reproduces("as a part", whole, 0)
}

func (s *subject) simdAgreesWithPlainGo() {
	defer simd.UsePlain()()
	s.reproduces("plain Go", s.model, rounding)
}
