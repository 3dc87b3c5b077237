package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"
)

// Queue takes the tasks of some [Work] to the workers.
type Queue struct {
	name      string
	status    status
	setup     []byte
	chunkSize int
	timeouts  timeouts
	log       func(line string)

	server *embedded // or nil
	conn   *nats.Conn
	js     jetstream.JetStream // nil unless this coordinator owns the queue
	reader *resultReader

	pending    taskTable
	publishers *semaphore.Weighted // limits the tasks that are being sent at once
	maxTask    atomic.Int64        // bytes
	heard      atomic.Bool         // a worker has asked for the status

	// alive ends, with the cause, when the queue fails or closes.
	alive      context.Context
	cancel     context.CancelCauseFunc
	failure    atomic.Pointer[error]
	announced  atomic.Bool
	background sync.WaitGroup
}

// ErrLost means that every attempt at a task ended with its worker gone.
var ErrLost = errors.New("its worker died or fell silent")

var (
	errTooLarge = errors.New("too many for a message")
	errClosed   = errors.New("cluster: the queue is closed")
)

// Slots returns how many tasks may usefully be waiting at once.
func (*Queue) Slots() int { return 4096 }

// Do returns a worker's answer to a task, or its handler's error as text. Tasks
// that are under way at once must differ, and each must fit in a message: by
// default, 1 MB. Do waits for a worker as long as it takes, but returns an error
// within a minute if the server stops working.
func (q *Queue) Do(ctx context.Context, task []byte) ([]byte, error) {
	if int64(len(task)) > q.maxTask.Load() {
		return nil, fmt.Errorf("cluster: a task has %d bytes, %w", len(task), errTooLarge)
	}
	ctx, cancel := q.whileAlive(ctx)
	defer cancel()
	key := contentKey(task)
	p := q.pending.get(key)
	defer q.pending.remove(key)
	for len(p.result) == 0 {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		p.queued.Store(q.enqueue(ctx, task))
		select {
		case r := <-p.result:
			return q.unpack(r)
		case <-p.requeue:
		case <-ctx.Done():
		}
	}
	return q.unpack(<-p.result)
}

// whileAlive returns a context that also ends when the queue does.
func (q *Queue) whileAlive(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(q.alive, func() { cancel(context.Cause(q.alive)) })
	return ctx, func() { stop(); cancel(nil) }
}

// enqueue publishes a task, and waits while the work queue is full. It returns
// false if the context has ended, or is about to because the queue has failed.
func (q *Queue) enqueue(ctx context.Context, task []byte) bool {
	if q.publishers.Acquire(ctx, 1) != nil {
		return false
	}
	defer q.publishers.Release(1)
	// The server gives a full stream and a failed write the same code.
	full := func(err error) bool { return strings.Contains(err.Error(), "maximum bytes exceeded") }
	err := retry(ctx, q.timeouts.outage, full, func() error {
		_, err := q.js.Publish(ctx, subjectOf(q.status.Tasks), task)
		return err
	})
	if err != nil && ctx.Err() == nil {
		q.fail(q.describe(fmt.Errorf("storing a task: %w", err)))
	}
	return err == nil
}

func (q *Queue) unpack(r result) ([]byte, error) {
	switch r.outcome {
	case answered:
		return r.body, nil
	case lost:
		return nil, fmt.Errorf("%w in each of %d attempts", ErrLost, q.status.Attempts)
	default:
		return nil, errors.New(string(r.body))
	}
}

// fail ends the queue with its first cause, and does not block. The workers are
// told first, and have a moment to send the results that they could not store.
func (q *Queue) fail(cause error) {
	if !q.failure.CompareAndSwap(nil, &cause) {
		return
	}
	if !q.announced.Load() {
		q.cancel(cause)
		return
	}
	go func() {
		if q.conn.IsConnected() {
			q.dismissWorkers()
			sleep(q.alive, q.timeouts.call)
		}
		q.cancel(cause)
	}()
}

// dismissWorkers announces the end. A worker that misses it gives up after its own wait.
func (q *Queue) dismissWorkers() {
	end := status{Ended: true}
	if cause := q.failure.Load(); cause != nil {
		end.Failure = strings.TrimPrefix((*cause).Error(), "cluster: ")
	}
	text, _ := json.Marshal(end)
	_ = q.conn.Publish(q.name+tellSubject, text)
	_ = q.conn.FlushTimeout(time.Second)
}

// Close tells the workers to exit, and removes the work from the server. If
// the server has failed, the results stay there for the next run.
func (q *Queue) Close() error {
	failed := q.announced.Load() && q.failure.Load() != nil
	q.cancel(errClosed)
	q.background.Wait()
	q.reader.stop()
	if q.announced.Load() {
		q.dismissWorkers()
	}
	if q.js != nil && q.server == nil {
		var keep []string
		if failed {
			keep = []string{q.status.Results} // it may hold some that were never read
		}
		ctx, cancel := context.WithTimeout(context.Background(), q.timeouts.call)
		defer cancel()
		_ = q.removeStreams(ctx, keep...) // or the queue's next run does
	}
	if q.conn != nil {
		q.conn.Close()
	}
	if q.server != nil {
		return q.server.stop(failed)
	}
	return nil
}
