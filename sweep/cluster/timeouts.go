package cluster

import (
	"cmp"
	"context"
	"time"
)

// timeouts bound every wait on a server. Tests shorten them.
type timeouts struct {
	// call is the time for one request.
	call time.Duration
	// heartbeat is how often a worker asks for the coordinator, and the
	// coordinator checks the server.
	heartbeat time.Duration
	// outage is how long a coordinator retries what keeps failing. It outlasts
	// the 15 s that a client needs to notice a silent server, and the 9 s that
	// JetStream may need to elect a leader.
	outage time.Duration
}

func (t timeouts) orDefault() timeouts {
	return cmp.Or(t, timeouts{call: 5 * time.Second, heartbeat: time.Second, outage: 30 * time.Second})
}

const retryPause = 200 * time.Millisecond

// sleep waits for a duration. It returns false if the context ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// retry repeats a call until it succeeds or the context ends. It gives up once
// the call has failed for longer than the limit, and returns its last error.
// A failure that expected accepts starts the limit again.
func retry(ctx context.Context, limit time.Duration, expected func(error) bool, call func() error) error {
	var failingSince time.Time
	for {
		err := call()
		switch {
		case err == nil:
			return nil
		case expected != nil && expected(err):
			failingSince = time.Time{}
		case failingSince.IsZero():
			failingSince = time.Now()
		case time.Since(failingSince) > limit:
			return err
		}
		if !sleep(ctx, retryPause) {
			return err
		}
	}
}
