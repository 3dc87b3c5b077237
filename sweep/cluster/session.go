package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"
)

// session is the state of one call of [Worker.Run].
type session struct {
	Worker
	slots   int
	conn    *nats.Conn
	js      jetstream.JetStream
	stop    context.CancelCauseFunc
	status  atomic.Pointer[status] // the latest
	present atomic.Bool            // the coordinator answered the last heartbeat
	done    atomic.Int64
}

// retry repeats a call to the server, and stops the worker if it keeps failing
// while the coordinator is present. It waits longer than the coordinator does,
// which knows more of the cause. It reports whether the call succeeded.
func (s *session) retry(ctx context.Context, action string, call func() error) bool {
	err := retry(ctx, s.timeouts.outage*7/5, func(error) bool { return !s.present.Load() }, call)
	if err != nil && ctx.Err() == nil {
		s.stop(fmt.Errorf("cluster: the worker cannot %s: %w", action, err))
	}
	return err == nil
}

// serve does the tasks of one piece of work, through any restarts of its
// coordinator, until other work takes its place.
func (s *session) serve(ctx context.Context, work *status) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	running.Go(func() {
		for sleep(ctx, retryPause) {
			if s.status.Load().Setup != work.Setup {
				cancel()
			}
		}
	})
	handler, err := s.prepare(ctx, work)
	if handler == nil {
		return err
	}
	free := semaphore.NewWeighted(int64(s.slots))
	var consumer jetstream.Consumer
	var begun sync.Map // the keys of the tasks that are running
	for free.Acquire(ctx, 1) == nil {
		var task jetstream.Msg
		var latest *status
		s.retry(ctx, "fetch a task", func() (err error) {
			latest = s.current(work)
			task, err = s.fetch(ctx, latest.Tasks, &consumer)
			return err
		})
		if task == nil {
			free.Release(1)
			continue
		}
		key, attempt := contentKey(task.Data()), 1
		if meta, err := task.Metadata(); err == nil {
			attempt = int(meta.NumDelivered)
		}
		// An outage can cost a worker its lease, and the task may then come back to it.
		if _, again := begun.LoadOrStore(key, true); again && attempt > 1 {
			free.Release(1)
			continue
		}
		release := renewLease(ctx, task, latest.Lease)
		// A task that may have killed a worker runs alone, so that it takes no
		// other with it, and takes no blame for another.
		share := int64(1)
		if attempt > 1 && free.Acquire(ctx, int64(s.slots)-1) == nil {
			share = int64(s.slots)
		}
		running.Go(func() {
			defer free.Release(share)
			defer release()
			defer begun.Delete(key)
			s.run(ctx, latest, handler, task, attempt)
		})
	}
	return nil
}

// current returns the latest status of some work, whose coordinator may have restarted.
func (s *session) current(work *status) *status {
	if latest := s.status.Load(); latest.Setup == work.Setup {
		return latest
	}
	return work
}

// fetch asks for one task, so that none waits here while another worker is idle.
// It returns no task and no error if none comes soon.
func (s *session) fetch(ctx context.Context, stream string, consumer *jetstream.Consumer) (_ jetstream.Msg, err error) {
	if *consumer == nil || (*consumer).CachedInfo().Stream != stream {
		if *consumer, err = s.js.Consumer(ctx, stream, consumerName); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	task, err := (*consumer).Next(jetstream.FetchContext(ctx))
	if errors.Is(err, nats.ErrTimeout) {
		return nil, nil
	}
	return task, err
}

// renewLease keeps a task with this worker until it is released.
func renewLease(ctx context.Context, task jetstream.Msg, lease time.Duration) (release func()) {
	ctx, release = context.WithCancel(ctx)
	go func() {
		for sleep(ctx, lease/4) {
			_ = task.InProgress() // at worst the task runs twice
		}
	}()
	return release
}

// run does a task, and acknowledges it only once its result is safe.
func (s *session) run(ctx context.Context, work *status, handler Handler, task jetstream.Msg, attempt int) {
	r, err := result{outcome: lost}, ctx.Err()
	if attempt <= work.Attempts && err == nil {
		r.outcome = answered
		if r.body, err = handler(ctx, task.Data()); err != nil {
			r = result{failed, fmt.Appendf(nil, "%.10000s", err)}
		}
	}
	if err != nil && ctx.Err() != nil {
		s.handBack(ctx, task)
	} else if s.send(ctx, work.Results, contentKey(task.Data()), r) {
		_ = task.Ack() // at worst the task runs twice
		s.done.Add(1)
	}
}

// send stores a result in its stream, in as many messages as it needs. What the
// stream does not take goes straight to the coordinator.
func (s *session) send(ctx context.Context, stream, key string, r result) bool {
	// A result is worth a moment more, even to a worker that is leaving.
	grace, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(retryPause, cancel) })()
	id, size := rand.Text(), chunkSize(s.conn)
	for offset := 0; offset == 0 || offset < len(r.body); offset += size {
		header, data := nats.Header{keyHeader: {key}, outcomeHeader: {r.outcome}}, r.body[offset:min(offset+size, len(r.body))]
		if len(r.body) > size {
			header.Set(chunkHeader, fmt.Sprintf("%s %d %d", id, offset, len(r.body)))
		}
		sent := s.retry(grace, "send a result", func() error {
			_, err := s.js.PublishMsg(grace, &nats.Msg{Subject: subjectOf(stream), Header: header, Data: data}, jetstream.WithRetryAttempts(0))
			if err != nil {
				_, err = s.conn.RequestMsg(&nats.Msg{Subject: directSubject(stream), Header: header, Data: data}, s.timeouts.call)
			}
			return err
		})
		if !sent {
			return false
		}
	}
	return true
}

// handBack queues a task anew, since a refusal would use up one of its attempts.
// If that fails, the lease runs out.
func (s *session) handBack(ctx context.Context, task jetstream.Msg) {
	if cause := context.Cause(ctx); errors.Is(cause, errEnded) || errors.Is(cause, errCoordinatorFailed) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if _, err := s.js.Publish(ctx, task.Subject(), task.Data()); err == nil {
		_ = task.Ack()
	}
}
