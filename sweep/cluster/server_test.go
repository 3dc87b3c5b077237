package cluster_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/sweep/cluster"
)

// ownServer starts a server on loopback from a user's configuration file, with
// an empty store. Port 0 is any free one.
func ownServer(t *testing.T, port int, config string) *server.Server {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "nats.conf")
	require.NoError(t, os.WriteFile(path, []byte(config), 0o600))
	options, err := server.ProcessConfigFile(path)
	require.NoError(t, err)
	options.Host, options.Port, options.NoSigs, options.StoreDir = "127.0.0.1", cmp.Or(port, server.RANDOM_PORT), true, dir
	options.AuthTimeout, options.TLSTimeout = patience.Seconds(), patience.Seconds()
	s, err := server.NewServer(options)
	require.NoError(t, err)
	s.Start()
	t.Cleanup(func() { stop(s) })
	require.True(t, s.ReadyForConnections(patience))
	return s
}

func stop(s *server.Server) {
	s.Shutdown()
	s.WaitForShutdown()
}

// quick returns an endpoint that notices trouble at once, but outlasts a busy machine.
func quick(url string) cluster.Endpoint {
	return cluster.WithTimeouts(cluster.Endpoint{Server: url, Plaintext: true}, time.Second, patience)
}

func administer(t *testing.T, url string) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(url)
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	return js
}

// workQueue describes the stream of the tasks.
func workQueue(t *testing.T, js jetstream.JetStream) (found *jetstream.StreamInfo) {
	t.Helper()
	for stream := range js.ListStreams(t.Context()).Info() {
		if stream.Config.Retention == jetstream.WorkQueuePolicy {
			found = stream
		}
	}
	require.NotNil(t, found)
	return found
}

// logLines collects a coordinator's or a worker's lines.
type logLines struct {
	mu   sync.Mutex
	text string
}

func (l *logLines) add(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text += line + "\n"
}

func (l *logLines) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text
}

func (l *logLines) await(t *testing.T, part string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Contains(t, l.String(), part) }, patience, 5*time.Millisecond)
}

// work runs a worker in this process, and returns a way to wait for its error.
func work(t *testing.T, w cluster.Worker) (wait func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	done := make(chan error, 1)
	go func() { done <- w.Run(ctx) }()
	wait = sync.OnceValue(func() error { return <-done })
	t.Cleanup(func() { cancel(); _ = wait() })
	return wait
}

// gatedWorker does six trials of gridStudy, and returns while it is held in the seventh.
func gatedWorker(t *testing.T, e cluster.Endpoint, dir string, log func(string)) (wait func() error) {
	t.Helper()
	wait = work(t, cluster.Worker{Endpoint: e, Recipes: []sweep.Recipe{role{Dir: dir, Gated: true}.recipe()}, Local: sweep.Local{Workers: 2}, Log: log})
	t.Cleanup(func() { openGate(t, dir) })
	await(t, func() bool { return files(dir, "begun-0.7-*") > 0 && journalLines(dir) == 6 })
	return wait
}

// echoWorker answers each task with the task and then the setup.
func echoWorker(e cluster.Endpoint) cluster.Worker {
	return cluster.Worker{Endpoint: e, Kinds: map[string]cluster.Kind{"echo": func(_ context.Context, setup []byte) (cluster.Handler, error) {
		return func(_ context.Context, task []byte) ([]byte, error) { return append(bytes.Clone(task), setup...), nil }, nil
	}}}
}

// echo sends tasks all at once through a server, and checks each answer.
func echo(t *testing.T, e cluster.Endpoint, setupSize, tasks, taskSize int) {
	t.Helper()
	var setup []byte
	for len(setup) < setupSize {
		setup = fmt.Append(setup, len(setup))
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	q, err := cluster.Coordinator{Endpoint: e}.Open(ctx, cluster.Work{Kind: "echo", Setup: setup})
	require.NoError(t, err)
	worker := work(t, echoWorker(e))
	var group sync.WaitGroup
	for i := range tasks {
		group.Go(func() {
			task := fmt.Appendf(nil, "%*d", taskSize, i)
			answer, err := q.Do(ctx, task)
			assert.NoError(t, err)
			assert.True(t, bytes.Equal(append(task, setup...), answer), "task %d", i)
		})
	}
	group.Wait()
	require.NoError(t, q.Close())
	require.NoError(t, worker())
}

// openError returns why a coordinator cannot start.
func openError(t *testing.T, e cluster.Endpoint) error {
	t.Helper()
	_, err := cluster.Coordinator{Endpoint: e}.Open(t.Context(), cluster.Work{})
	return err
}

func TestAServersLimitsAreKept(t *testing.T) {
	t.Parallel()
	account := func(limits string) string {
		return "jetstream {}, no_auth_user: u, accounts { A { users: [{user: u, password: p}], jetstream {" + limits + "} } }"
	}
	// Each run sends 1.2 MB of tasks, and 4 MB of results that need two messages of 64 KB.
	for name, config := range map[string]string{
		"a small store":      "jetstream { max_file_store: 1MB }",
		"a small account":    account("max_file: 1MB"),
		"max_bytes_required": account("max_bytes_required: true, disk_max_stream_bytes: 1MB"),
		"a small payload":    "jetstream {}, max_payload: 64KB",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			echo(t, quick(ownServer(t, 0, config).ClientURL()), 70_000, 40, 30_000)
		})
	}
}

func TestAJobTooLargeForAMessageIsSplit(t *testing.T) {
	t.Parallel()
	s := gridStudy("")
	s.Recipe = sweep.Recipe{Factory: "classic_esn", Set: sweep.Params{{Name: "reservoir_size", Value: "20"}}}
	s.Space, s.Sampler, s.Trials = sweep.Space{sweep.Log("readout_alpha", 1e-6, 1)}, sweep.Halton{}, 40
	e, result := coordinate(t, s, cluster.Coordinator{Endpoint: quick(ownServer(t, 0, "jetstream {}, max_payload: 2KB").ClientURL())})
	require.NoError(t, work(t, cluster.Worker{Endpoint: e})())
	assert.Equal(t, locally(t, s), result())
}

func TestDataTooLargeForAServerIsRefused(t *testing.T) {
	t.Parallel()
	url := ownServer(t, 0, "jetstream { max_file_store: 1MB }").ClientURL()
	_, err := cluster.Coordinator{Endpoint: quick(url)}.Open(t.Context(), cluster.Work{Setup: make([]byte, 2_000_000)})
	assert.ErrorContains(t, err, "no room for a queue and 2000000 bytes of data")
	assert.Empty(t, <-administer(t, url).StreamNames(t.Context()).Name())
}

func TestAServerThatOthersFillEndsTheRunAndLosesNoTrial(t *testing.T) {
	t.Parallel()
	url := ownServer(t, 0, "jetstream { max_file_store: 1MB }").ClientURL()
	e := cluster.WithTimeouts(quick(url), 2*time.Second, 2*time.Second)
	ready, ended := make(chan struct{}), make(chan error, 1)
	q, err := cluster.Coordinator{Endpoint: e}.Open(t.Context(), cluster.Work{Kind: "slow"})
	require.NoError(t, err)
	defer func() { assert.NoError(t, q.Close()) }()
	full := make(chan struct{})
	worker := work(t, cluster.Worker{Endpoint: quick(url), Kinds: map[string]cluster.Kind{"slow": func(context.Context, []byte) (cluster.Handler, error) {
		return func(_ context.Context, task []byte) ([]byte, error) { close(ready); <-full; return task, nil }, nil
	}}})
	go func() {
		answer, err := q.Do(t.Context(), []byte("begun"))
		assert.Equal(t, "begun", string(answer))
		ended <- err
	}()
	<-ready
	js := administer(t, url)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "orders"})
	require.NoError(t, err)
	for err == nil {
		_, err = js.Publish(t.Context(), "orders", make([]byte, 500_000))
	}
	close(full)
	require.NoError(t, <-ended, "a result that cannot be stored still arrives")
	_, err = q.Do(t.Context(), []byte("next"))
	assert.ErrorContains(t, err, "insufficient resources")
	assert.ErrorContains(t, worker(), "insufficient resources")
}

func TestAServerThatRestartsEmptyIsRefilled(t *testing.T) {
	t.Parallel()
	dir, first := t.TempDir(), ownServer(t, 0, "jetstream {}")
	port := first.Addr().(*net.TCPAddr).Port
	var log logLines
	e, result := coordinate(t, gridStudy(dir), cluster.Coordinator{Endpoint: quick(first.ClientURL()), Log: log.add})
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	left := make(chan error, 1)
	go func() {
		left <- cluster.Worker{Endpoint: e, Recipes: []sweep.Recipe{role{Dir: dir, Gated: true}.recipe()}, Local: sweep.Local{Workers: 2}}.Run(ctx)
	}()
	t.Cleanup(func() { openGate(t, dir) })
	await(t, func() bool { return files(dir, "begun-0.7-*") > 0 && journalLines(dir) == 6 })

	// The data and the last job are then only in the coordinator's memory.
	stop(first)
	leave()
	require.ErrorIs(t, <-left, context.Canceled)
	log.await(t, "the connection to the server is lost")
	ownServer(t, port, "jetstream {}")
	log.await(t, "the server works again")
	require.NoError(t, work(t, cluster.Worker{Endpoint: e, Recipes: []sweep.Recipe{role{Dir: dir}.recipe()}})())
	assert.Equal(t, locally(t, gridStudy("")), result())
	assert.Equal(t, 6, files(dir, "begun-0.[1-6]-*"), "no finished trial ran again")
}

func TestAServerThatStaysDownEndsTheRunWhichThenResumes(t *testing.T) {
	t.Parallel()
	dir, first := t.TempDir(), ownServer(t, 0, "jetstream {}")
	url, port := first.ClientURL(), first.Addr().(*net.TCPAddr).Port
	s, ended := gridStudy(dir), make(chan error, 1)
	s.Runner = cluster.Coordinator{Endpoint: cluster.WithTimeouts(quick(url), 2*time.Second, time.Second)}
	go func() { _, err := s.Run(t.Context()); ended <- err }()
	var log logLines
	worker := gatedWorker(t, quick(url), dir, log.add)
	stop(first)
	openGate(t, dir)
	assert.ErrorContains(t, <-ended, "the connection to the server is lost")
	log.await(t, "for a coordinator; the connection to the server is lost")

	ownServer(t, port, "jetstream {}")
	_, result := coordinate(t, gridStudy(dir), cluster.Coordinator{Endpoint: quick(url)})
	assert.Equal(t, locally(t, gridStudy("")), result())
	assert.NoError(t, worker())
	assert.Equal(t, 6, files(dir, "begun-0.[1-6]-*"), "no finished trial ran again")
}

func TestAClusterSurvivesTheLossOfOneServerInThree(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for elections")
	}
	t.Parallel()
	servers := map[string]*server.Server{}
	var urls []string
	// A clustered server must have a route, so the first has one to itself.
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	route := free.Addr().String()
	require.NoError(t, free.Close())
	for i, listen := range []string{route, "127.0.0.1:-1", "127.0.0.1:-1"} {
		name := string(rune('a' + i))
		servers[name] = ownServer(t, 0, fmt.Sprintf(`server_name: %s, jetstream {}, cluster { name: c, listen: %q, routes: ["nats://%s"] }`, name, listen, route))
		urls = append(urls, servers[name].ClientURL())
	}
	await(t, func() bool {
		return len(servers["a"].JetStreamClusterPeers())+len(servers["b"].JetStreamClusterPeers())+len(servers["c"].JetStreamClusterPeers()) == 3
	})
	dir := t.TempDir()
	e, result := coordinate(t, gridStudy(dir), cluster.Coordinator{Endpoint: quick(strings.Join(urls, ","))})
	first := gatedWorker(t, e, dir, nil)
	tasks := workQueue(t, administer(t, e.Server))
	require.Equal(t, 3, tasks.Config.Replicas)
	leader := tasks.Cluster.Leader
	require.Contains(t, servers, leader)
	stop(servers[leader])
	var log logLines
	work(t, cluster.Worker{Endpoint: e, Recipes: []sweep.Recipe{role{Dir: dir}.recipe()}, Log: log.add})
	log.await(t, "joined")
	openGate(t, dir)
	assert.Equal(t, locally(t, gridStudy("")), result())
	assert.NoError(t, first())
	assert.Equal(t, 6, files(dir, "begun-0.[1-6]-*"), "no finished trial ran again")
	echo(t, e, 1000, 10, 10) // a new run, on the two that are left
}

func TestAWorkerThatGetsItsOwnTaskAgainGoesOn(t *testing.T) {
	t.Parallel()
	dir, url := t.TempDir(), ownServer(t, 0, "jetstream {}").ClientURL()
	js := administer(t, url)
	e, result := coordinate(t, gridStudy(dir), cluster.Coordinator{Endpoint: quick(url), Lease: 2 * time.Second})
	worker := gatedWorker(t, e, dir, nil)
	consumer, err := js.Consumer(t.Context(), workQueue(t, js).Config.Name, "workers")
	require.NoError(t, err)
	state := func(condition func(*jetstream.ConsumerInfo) bool) func() bool {
		return func() bool { info, err := consumer.Info(t.Context()); return err == nil && condition(info) }
	}
	await(t, state(func(info *jetstream.ConsumerInfo) bool { return info.NumAckPending == 1 }))
	// A refusal of the running task has the effect of a lease that ran out.
	renewals, err := js.Conn().SubscribeSync("$JS.ACK.>")
	require.NoError(t, err)
	renewal, err := renewals.NextMsg(patience)
	require.NoError(t, err)
	require.NoError(t, js.Conn().Publish(renewal.Subject, []byte("-NAK")))
	await(t, state(func(info *jetstream.ConsumerInfo) bool { return info.NumRedelivered > 0 && info.NumWaiting > 0 }))
	openGate(t, dir)
	assert.Equal(t, locally(t, gridStudy("")), result())
	assert.NoError(t, worker())
	assert.Equal(t, 1, files(dir, "begun-0.7-*"))
}

func TestACoordinatorWithoutWorkersSaysSo(t *testing.T) {
	t.Parallel()
	var log logLines
	coordinate(t, gridStudy(""), cluster.Coordinator{Endpoint: cluster.WithTimeouts(cluster.Endpoint{}, patience, patience), Log: log.add})
	log.await(t, "no worker has been connected for 500ms")
}
