package cluster_test

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/sweep/cluster"
	"github.com/tarn-rc/tarn/trainers"
)

const (
	token    = "a token for the tests"
	patience = 90 * time.Second
)

// role is what a copy of the test program does in place of the tests: it is a
// program with a factory of its own, as coordinator or as worker.
type role struct {
	Listen, Server, Token, Version string
	// Dir holds the study, and a file for each trial that a worker has begun.
	Dir string
	// Gated keeps a trial with a radius above 0.6 from ending until Dir has a file "open".
	Gated bool
	// Fatal ends the process at the radius 0.5.
	Fatal bool
	Jobs  int
}

func TestMain(m *testing.M) {
	var r role
	if json.Unmarshal([]byte(os.Getenv("TARN_TEST_ROLE")), &r) != nil {
		_ = flag.Set("test.parallel", "6") // the tests mostly wait
		os.Exit(m.Run())
	}
	if err := r.play(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func (r role) play() error {
	if r.Version != "" {
		cluster.SetVersion(r.Version)
	}
	if r.Listen == "" {
		return cluster.Worker{
			Endpoint: cluster.Endpoint{Server: r.Server, Token: r.Token}, Recipes: []sweep.Recipe{r.recipe()},
			Local: sweep.Local{Workers: max(r.Jobs, 1)}, Wait: patience,
		}.Run(context.Background())
	}
	s := gridStudy(r.Dir)
	s.Runner = cluster.Coordinator{Listen: r.Listen, Ready: func(e cluster.Endpoint) { fmt.Println(e.Server, e.Token) }}
	_, err := s.Run(context.Background())
	return err
}

func (r role) recipe() sweep.Recipe {
	return sweep.Recipe{Factory: "own", Build: func(p sweep.Params, seed uint64) (*graph.Model, error) {
		radius := p.Float("radius")
		if r.Dir != "" {
			mark, err := os.CreateTemp(r.Dir, "begun-"+p.Text("radius")+"-")
			if err != nil || mark.Close() != nil || r.Fatal && radius == 0.5 {
				os.Exit(3)
			}
		}
		for r.Gated && radius > 0.6 && files(r.Dir, "open") == 0 {
			time.Sleep(5 * time.Millisecond)
		}
		return factories.ClassicESN{
			Base:      factories.Base{FeedbackSize: 1, OutputSize: 1},
			Reservoir: nodes.ESNLayer{Units: 20, SpectralRadius: &radius},
		}.Build(seed)
	}}
}

func files(dir, pattern string) int {
	names, _ := filepath.Glob(filepath.Join(dir, pattern))
	return len(names)
}

func waves(rows, columns int) trainers.Sequences {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(r, c int, _ float64) float64 { return math.Sin(0.3*float64(r+c)) + 0.5*math.Sin(0.11*float64(r)) }, m)
	return trainers.Series(m)
}

func gridStudy(dir string) sweep.Study {
	s := sweep.Study{
		Recipe: role{}.recipe(), Space: sweep.Space{sweep.Values("radius", 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)},
		Data: waves(200, 1), Scoring: sweep.Scoring{Horizon: 5},
	}
	if dir != "" {
		s.Dir = filepath.Join(dir, "study")
	}
	return s
}

// process is a running role.
type process struct {
	*exec.Cmd
	out *bufio.Reader
}

func start(t *testing.T, r role) process {
	t.Helper()
	text, err := json.Marshal(r)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	cmd := exec.CommandContext(ctx, os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), "TARN_TEST_ROLE="+string(text)), os.Stderr
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { cancel(); _ = cmd.Wait() })
	return process{cmd, bufio.NewReader(out)}
}

// end waits for the process, and returns its exit status and what it printed.
func (p process) end() (int, string) {
	var text strings.Builder
	_, _ = p.out.WriteTo(&text)
	_ = p.Wait()
	return p.ProcessState.ExitCode(), text.String()
}

func (p process) succeeds(t *testing.T) {
	t.Helper()
	status, text := p.end()
	require.Zero(t, status, text)
}

func (p process) kill(t *testing.T) {
	t.Helper()
	require.NoError(t, p.Process.Kill())
	p.end()
}

// endpoint reads what a coordinator prints when it is ready.
func (p process) endpoint(t *testing.T) (server, token string) {
	t.Helper()
	line, _ := p.out.ReadString('\n')
	server, token, _ = strings.Cut(strings.TrimSpace(line), " ")
	require.Contains(t, server, "nats://127.0.0.1:", line)
	return server, token
}

func await(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, 5*time.Millisecond)
}

// coordinate runs a study in this process, on a free port of loopback unless the
// coordinator has a server. It returns where, and a way to wait for the result.
func coordinate(t *testing.T, s sweep.Study, c cluster.Coordinator) (cluster.Endpoint, func() *sweep.Result) {
	t.Helper()
	ready, done := make(chan cluster.Endpoint, 1), make(chan struct{})
	if c.Ready = func(e cluster.Endpoint) { ready <- e }; c.Server == "" {
		c.Listen, c.Token = "0", token
	}
	s.Runner = c
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(func() { cancel(); <-done })
	var result *sweep.Result
	var err error
	go func() {
		defer close(done)
		result, err = s.Run(ctx)
	}()
	wait := func() *sweep.Result {
		<-done
		require.NoError(t, err)
		return result
	}
	select {
	case e := <-ready:
		return e, wait
	case <-done:
		require.NoError(t, err)
		return cluster.Endpoint{}, wait
	}
}

func locally(t *testing.T, s sweep.Study) *sweep.Result {
	t.Helper()
	s.Dir = ""
	result, err := s.Run(t.Context())
	require.NoError(t, err)
	return result
}
