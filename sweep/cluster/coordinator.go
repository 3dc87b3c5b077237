package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"
)

// Coordinator hands out work. It needs Listen or a Server.
type Coordinator struct {
	Endpoint
	// Listen starts a server in this process, at "HOST:PORT" or, on loopback, at
	// "PORT". Port 0 is any free one. Without a Token, one is made.
	Listen string
	// Lease is how long a silent worker keeps a task. The default is 15 s.
	Lease time.Duration
	// Attempts is how many workers may die with a task. The default is 3.
	Attempts int

	// Ready is called with what a worker needs, once workers can join.
	Ready func(Endpoint)
	// Log is told, from another goroutine, of workers that join or leave, of a
	// lack of workers, and of trouble with the server.
	Log func(line string)
}

// Check refuses settings that are spelt wrongly or unsafe.
func (c Coordinator) Check() error {
	switch {
	case (c.Listen == "") == (c.Server == ""):
		return errors.New("cluster: a coordinator needs an address to listen on or a server, and not both")
	case c.Attempts < 0 || c.Lease != 0 && c.Lease < 100*time.Millisecond:
		return fmt.Errorf("cluster: %d attempts and a lease of %v; want at least 1 and 100ms", c.Attempts, c.Lease)
	case c.Server != "":
		return c.Endpoint.Check()
	case c.CA != "" || c.Certificate != "" || c.Key != "" || c.Credentials != "" || c.TLSFirst || c.Plaintext:
		return errors.New("cluster: a listener makes its own keys, and always encrypts; certificates, credentials, TLS first and plaintext are for another server")
	}
	_, _, err := listenAddress(c.Listen, c.Token)
	return errors.Join(err, c.checkQueue())
}

// Work is what all of a queue's tasks share.
type Work struct {
	// Kind picks the handler among [Worker.Kinds].
	Kind string
	// Setup, of any size, is sent once to each worker.
	Setup []byte
	// Dir, if not empty, is a folder that no other coordinator uses. A listener
	// keeps results there until it closes, so that a crash loses none.
	Dir string
}

// Open publishes some work, and returns the queue for its tasks.
func (c Coordinator) Open(ctx context.Context, work Work) (_ *Queue, err error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	build, err := version()
	if err != nil {
		return nil, fmt.Errorf("cluster: %w", err)
	}
	q := &Queue{
		name: c.queue(), setup: work.Setup, timeouts: c.timeouts.orDefault(), publishers: semaphore.NewWeighted(64),
		pending: taskTable{tasks: map[string]*pendingTask{}, chunks: map[string]map[int][]byte{}},
	}
	var logging sync.Mutex // Log gets one line at a time
	q.log = func(line string) {
		logging.Lock()
		defer logging.Unlock()
		if c.Log != nil {
			c.Log(line)
		}
	}
	q.status = status{
		Version: build, Kind: work.Kind, SetupSize: len(work.Setup), Lease: cmp.Or(c.Lease, 15*time.Second), Attempts: cmp.Or(c.Attempts, 3),
		Results: q.name + "_" + contentKey([]byte(build+"\n"+work.Kind+"\n"), work.Setup), Tasks: q.name + "_" + rand.Text(),
	}
	q.alive, q.cancel = context.WithCancelCause(context.Background())
	if c.Listen == "" {
		q.conn, err = c.connect(q.fail)
	} else if q.server, err = startServer(c.Listen, c.Token, work.Dir, q.fail); err == nil {
		c.Server, c.Token = q.server.url, q.server.token
		q.conn, err = q.server.connect(c.onFailure(q.fail))
	}
	if err == nil {
		err = q.open(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, q.Close())
	}
	q.background.Go(func() { q.monitor(q.alive) })
	q.background.Go(func() { q.watchWorkers(q.alive) })
	if c.Ready != nil {
		c.Ready(c.Endpoint)
	}
	return q, nil
}

// open takes over the queue's name on the server, and makes its streams.
func (q *Queue) open(ctx context.Context) (err error) {
	ctx, cancel := q.whileAlive(ctx)
	defer cancel()
	if _, err := q.conn.Request(q.name+askSubject, nil, time.Second); err == nil {
		return fmt.Errorf("cluster: another coordinator is using the queue %q of this server; name another", q.name)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if q.js, err = jetstream.New(q.conn, jetstream.WithDefaultTimeout(q.timeouts.call)); err != nil {
		return err
	}
	q.chunkSize = chunkSize(q.conn)
	q.status.Setup = q.name + "_" + contentKey(fmt.Append(nil, q.status.Results, q.chunkSize))
	// Only what may pass is tried again, such as a cluster's election of a leader.
	_ = retry(ctx, q.timeouts.outage, nil, func() error {
		if err = q.removeStreams(ctx, q.status.Setup, q.status.Results, q.status.Tasks); err == nil {
			err = q.provision(ctx)
		}
		refusal, refused := errors.AsType[*jetstream.APIError](err)
		if errors.Is(err, nats.ErrNoResponders) || refused && refusal.ErrorCode != codeNoLeader {
			return nil
		}
		return err
	})
	if err == nil {
		err = q.announce()
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), q.describe(err))
	}
	return nil
}

// announce starts to answer workers.
func (q *Queue) announce() error {
	text, err := json.Marshal(q.status)
	if err != nil {
		return err
	}
	// A worker that gets no reply asks again.
	for subject, handler := range map[string]nats.MsgHandler{
		q.name + askSubject:             func(m *nats.Msg) { q.heard.Store(true); _ = m.Respond(text) },
		q.name + logSubject:             func(m *nats.Msg) { q.log(string(m.Data)) },
		directSubject(q.status.Results): func(m *nats.Msg) { q.pending.receive(m.Header, m.Data); _ = m.Respond(nil) },
	} {
		if _, err := q.conn.Subscribe(subject, handler); err != nil {
			return err
		}
	}
	q.announced.Store(true)
	return cmp.Or(q.conn.Publish(q.name+tellSubject, text), q.conn.Flush())
}
