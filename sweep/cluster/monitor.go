package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

// monitor checks the server at each heartbeat, and repairs what it can. It fails
// the queue if the server stays unusable.
func (q *Queue) monitor(ctx context.Context) {
	for sleep(ctx, q.timeouts.heartbeat) {
		err := q.check(ctx)
		if err == nil || ctx.Err() != nil {
			continue
		}
		q.log(fmt.Sprintf("%v; trying for %v", q.describe(err), q.timeouts.outage))
		if err := retry(ctx, q.timeouts.outage, nil, func() error { return q.provision(ctx) }); err != nil {
			if ctx.Err() == nil {
				q.fail(q.describe(err))
			}
			return
		}
		q.log("the server works again")
	}
}

// check sends a probe along the path of a result, and queues again the tasks
// that the server has lost.
func (q *Queue) check(ctx context.Context) error {
	queued := q.pending.queued()
	tasks, err := q.js.Stream(ctx, q.status.Tasks)
	if err != nil {
		return err
	}
	if _, err := tasks.Consumer(ctx, consumerName); err != nil {
		return err
	}
	probe, err := q.js.Publish(ctx, subjectOf(q.status.Results), nil)
	if err != nil {
		return fmt.Errorf("storing results: %w", err)
	}
	if err := q.reader.await(ctx, probe.Sequence, q.timeouts.call); err != nil {
		return err
	}
	// A task leaves the work queue only after its result is sent, and all results
	// before the probe are now in. So if the work queue was empty, a task that
	// still has no result is lost.
	if tasks.CachedInfo().State.Msgs == 0 {
		for _, p := range queued {
			p.queued.Store(false)
			select {
			case p.requeue <- struct{}{}:
			default:
			}
		}
	}
	return nil
}

// describe says what is wrong with the server, in a user's words.
func (q *Queue) describe(err error) error {
	switch {
	case !q.conn.IsConnected():
		return errors.New("cluster: the connection to the server is lost")
	case errors.Is(err, nats.ErrNoResponders):
		return fmt.Errorf("cluster: the server does not answer for JetStream; it needs -js and room on its disk: %w", err)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("cluster: JetStream does not answer; it needs room on its disk, and most of a cluster's servers: %w", err)
	}
	return fmt.Errorf("cluster: JetStream: %w", err)
}

// watchWorkers tells the user when no worker has been heard for 10 heartbeats,
// and again each time that the silence has doubled.
func (q *Queue) watchWorkers(ctx context.Context) {
	silent, warnAt := 0, 10
	for sleep(ctx, q.timeouts.heartbeat) {
		silent++
		if q.heard.Swap(false) {
			silent, warnAt = 0, 10
		}
		if silent == warnAt {
			q.log(fmt.Sprintf("no worker has been connected for %v; the work waits for one", time.Duration(silent)*q.timeouts.heartbeat))
			warnAt *= 2
		}
	}
}
