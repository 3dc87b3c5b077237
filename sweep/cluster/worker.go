package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tarn-rc/tarn/sweep"
)

// Worker does a coordinator's tasks. It needs a Server.
type Worker struct {
	Endpoint
	// Local limits the jobs at once, and their memory.
	Local sweep.Local
	// Recipes are the Go functions that studies may name, by their Factory.
	// Named factories and specs need no entry.
	Recipes []sweep.Recipe
	// Objectives are those that studies may name, by their Name.
	Objectives []sweep.Objective
	// Kinds is the work that it accepts besides trials.
	Kinds map[string]Kind
	// Wait is how long it goes on without a coordinator. The default is 10 minutes.
	Wait time.Duration
	// Log is told when the worker waits, joins and leaves.
	Log func(line string)
}

// Kind reads the setup of some [Work]. Its error refuses the work.
type Kind func(ctx context.Context, setup []byte) (Handler, error)

// Handler answers a task. Several goroutines call it at once, and a task may come twice.
type Handler func(ctx context.Context, task []byte) ([]byte, error)

var (
	errEnded             = errors.New("the work has ended")
	errCoordinatorFailed = errors.New("cluster: the coordinator has stopped")
)

// Run works until the coordinator ends the work, and then returns nil. When its
// context ends, it hands back the tasks that it has begun.
func (w Worker) Run(ctx context.Context) error {
	if err := w.Check(); err != nil {
		return err
	}
	if w.Wait < 0 || w.Local.Workers < 0 {
		return fmt.Errorf("cluster: a wait of %v and %d workers; want at least 0 of each", w.Wait, w.Local.Workers)
	}
	w.Wait, w.timeouts = cmp.Or(w.Wait, 10*time.Minute), w.timeouts.orDefault()
	if w.Log == nil {
		w.Log = func(string) {}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &session{Worker: w, stop: stop, slots: cmp.Or(w.Local.Workers, runtime.GOMAXPROCS(0))}
	err := s.join(ctx)
	if err != nil {
		return err
	}
	defer s.conn.Close()
	go s.heartbeat(ctx)
	for ctx.Err() == nil {
		if work := s.status.Load(); work == nil {
			sleep(ctx, 5*time.Millisecond)
		} else if err := s.serve(ctx, work); err != nil {
			stop(err)
		}
	}
	if err = context.Cause(ctx); errors.Is(err, errEnded) {
		w.Log(fmt.Sprintf("%v; tasks done here: %d", err, s.done.Load()))
		return nil
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, errCoordinatorFailed) {
		s.report("left")
	} else {
		s.report(err.Error())
	}
	return err
}

// join connects, and waits for a server that is not there yet.
func (s *session) join(ctx context.Context) (err error) {
	for deadline, first := time.Now().Add(s.Wait), true; ; first = false {
		if s.conn, err = s.connect(s.stop); err == nil {
			break
		}
		if errors.Is(err, ErrRefused) || time.Now().After(deadline) {
			return err
		}
		if first {
			s.Log(fmt.Sprintf("%v; trying for %v", err, s.Wait))
		}
		if !sleep(ctx, retryPause) {
			return context.Cause(ctx)
		}
	}
	if s.js, err = jetstream.New(s.conn, jetstream.WithDefaultTimeout(s.timeouts.call)); err == nil {
		_, err = s.conn.Subscribe(s.queue()+tellSubject, s.receiveStatus)
	}
	if err != nil {
		s.conn.Close()
	}
	return err
}

func (s *session) receiveStatus(m *nats.Msg) {
	var latest status
	err := json.Unmarshal(m.Data, &latest)
	switch {
	case latest.Failure != "":
		s.stop(fmt.Errorf("%w: %s", errCoordinatorFailed, latest.Failure))
	case latest.Ended:
		s.stop(errEnded)
	case err == nil || latest.Version != "":
		s.status.Store(&latest)
	}
}

// heartbeat keeps the status fresh. It stops the worker when no coordinator has answered for Wait.
func (s *session) heartbeat(ctx context.Context) {
	heard := time.Now()
	s.present.Store(true)
	for {
		reply, err := s.conn.Request(s.queue()+askSubject, nil, s.timeouts.call)
		wasPresent, interval := s.present.Swap(err == nil), min(retryPause, s.timeouts.heartbeat)
		var cause string
		if !s.conn.IsConnected() {
			cause = "; the connection to the server is lost"
		}
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			s.receiveStatus(reply)
			heard, interval = time.Now(), s.timeouts.heartbeat
		case time.Since(heard) > s.Wait:
			s.stop(fmt.Errorf("cluster: no coordinator has answered on the queue %q for %v%s", s.queue(), s.Wait, cause))
		case wasPresent:
			s.Log(fmt.Sprintf("waiting up to %v for a coordinator%s", s.Wait, cause))
		}
		sleep(ctx, interval)
	}
}

// report tells the coordinator's user, if it can.
func (s *session) report(text string) {
	host, _ := os.Hostname()
	_ = s.conn.Publish(s.queue()+logSubject, fmt.Appendf(nil, "worker %d on %s: %s", os.Getpid(), host, text))
	_ = s.conn.FlushTimeout(retryPause)
}

// prepare fetches the setup, and returns the work's handler, or nil if the
// context ends first. Its error refuses the work.
func (s *session) prepare(ctx context.Context, work *status) (Handler, error) {
	kind := s.Kinds[work.Kind]
	if work.Kind == trialsKind {
		kind = s.trials
	}
	switch own, err := version(); {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	case own != work.Version:
		return nil, fmt.Errorf("%w: the worker's version is %s, and the coordinator's is %s; run the same program on both", ErrRefused, own, work.Version)
	case kind == nil:
		return nil, fmt.Errorf("%w: the worker does no work of the kind %q", ErrRefused, work.Kind)
	}
	setup, ok := s.download(ctx, work)
	if !ok {
		return nil, nil
	}
	handler, err := kind(ctx, setup)
	if ctx.Err() != nil {
		return nil, nil //nolint:nilerr // The work was not refused.
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	text := fmt.Sprintf("joined for %s, %d at a time", work.Kind, s.slots)
	s.Log(text)
	s.report(text)
	return handler, nil
}

// download reads the setup, a message at a time. It returns false if the worker must stop.
func (s *session) download(ctx context.Context, work *status) (setup []byte, ok bool) {
	var stream jetstream.Stream
	ok = s.retry(ctx, "find the data", func() (err error) {
		stream, err = s.js.Stream(ctx, work.Setup)
		return err
	})
	for sequence := uint64(1); ok && len(setup) < work.SetupSize; sequence++ {
		ok = s.retry(ctx, "read the data", func() error {
			chunk, err := stream.GetMsg(ctx, sequence)
			if err == nil {
				setup = append(slices.Grow(setup, work.SetupSize-len(setup)), chunk.Data...)
			}
			return err
		})
	}
	return setup, ok
}
