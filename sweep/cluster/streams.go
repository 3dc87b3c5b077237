package cluster

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// A run has three streams: the setup, the tasks and the results. The coordinator
// keeps the setup and the unanswered tasks in memory too, so it can rebuild the
// streams whenever the server loses them.

// provision creates whatever the server lacks, and reads the results that it has.
func (q *Queue) provision(ctx context.Context) error {
	if err := q.reserveStreams(ctx); err != nil {
		return err
	}
	if err := q.uploadSetup(ctx); err != nil {
		return fmt.Errorf("storing the data: %w", err)
	}
	// There is no limit on deliveries, at which JetStream would drop a task in
	// silence. The worker that gets one too many reports the task as lost.
	_, err := q.js.CreateConsumer(ctx, q.status.Tasks, jetstream.ConsumerConfig{
		Durable: consumerName, AckPolicy: jetstream.AckExplicitPolicy, AckWait: q.status.Lease, MaxAckPending: -1, MaxWaiting: 1 << 16,
	})
	if err != nil {
		return err
	}
	if err := q.followResults(ctx); err != nil {
		return err
	}
	return q.check(ctx)
}

// Codes of nats-server's errors that nats.go does not name.
const (
	codeAccountFull    jetstream.ErrorCode = 10002
	codeNoPeers        jetstream.ErrorCode = 10005
	codeNoLeader       jetstream.ErrorCode = 10008
	codeServerFull     jetstream.ErrorCode = 10047
	codeNotClustered   jetstream.ErrorCode = 10074
	codeNoTier         jetstream.ErrorCode = 10120 // the account may not have that many replicas
	codeStreamTooLarge jetstream.ErrorCode = 10122
)

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}

// reserveStreams asks for fewer bytes, and then for fewer replicas, until the
// server agrees. A client cannot read a server's limits, so it has to try.
func (q *Queue) reserveStreams(ctx context.Context) (err error) {
	for _, replicas := range []int{3, 1} {
		for capacity := int64(16 << 20); capacity >= 64<<10; capacity /= 4 {
			err = q.createStreams(ctx, replicas, capacity)
			if hasCode(err, codeNotClustered, codeNoTier) {
				break
			}
			if !hasCode(err, codeAccountFull, codeNoPeers, codeServerFull, codeStreamTooLarge) {
				return err
			}
		}
	}
	return fmt.Errorf("no room for a queue and %d bytes of data: %w", len(q.setup), err)
}

// createStreams creates the missing streams: all of them, or none. Those of the
// tasks and the results each reserve capacity bytes.
func (q *Queue) createStreams(ctx context.Context, replicas int, capacity int64) error {
	var created []string
	for _, config := range []jetstream.StreamConfig{
		{Name: q.status.Results, MaxBytes: capacity},
		{Name: q.status.Tasks, MaxBytes: capacity, Retention: jetstream.WorkQueuePolicy},
		{Name: q.status.Setup, MaxBytes: int64(len(q.setup) + (len(q.setup)/q.chunkSize+2)*overhead), AllowDirect: true},
	} {
		config.Subjects, config.Replicas, config.Discard = []string{subjectOf(config.Name)}, replicas, jetstream.DiscardNew
		stream, err := q.js.Stream(ctx, config.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			stream, err = q.js.CreateStream(ctx, config)
			created = append(created, config.Name)
		}
		if err != nil {
			for _, name := range created {
				_ = q.js.DeleteStream(ctx, name) // one that stays is used by the next attempt
			}
			return err
		}
		if config.Name == q.status.Tasks {
			q.maxTask.Store(min(q.conn.MaxPayload(), stream.CachedInfo().Config.MaxBytes) - overhead)
		}
	}
	if len(created) > 0 && replicas == 1 && q.conn.ConnectedClusterName() != "" {
		q.log("the NATS cluster cannot keep three replicas, so the run depends on single servers")
	}
	return nil
}

// uploadSetup stores chunk i of the setup as message i+1, and goes on from where
// an earlier upload stopped. Unlike a transfer through JetStream's object store,
// each chunk has a timeout of its own.
func (q *Queue) uploadSetup(ctx context.Context) error {
	stream, err := q.js.Stream(ctx, q.status.Setup)
	if err != nil {
		return err
	}
	chunks := slices.Collect(slices.Chunk(q.setup, q.chunkSize))
	for i := stream.CachedInfo().State.LastSeq; i < uint64(len(chunks)); i++ {
		if _, err := q.js.Publish(ctx, subjectOf(q.status.Setup), chunks[i], jetstream.WithExpectLastSequence(i)); err != nil {
			return err
		}
	}
	return nil
}

// removeStreams deletes the streams that any run on this queue has made, except
// those to keep. The pattern is strict, so that nobody else's stream can match.
func (q *Queue) removeStreams(ctx context.Context, keep ...string) error {
	ours := regexp.MustCompile(`^(OBJ_)?` + q.name + `_([0-9a-f]{24}|[A-Z2-7]{26})$`)
	var stale []string
	list := q.js.StreamNames(ctx)
	for name := range list.Name() {
		if ours.MatchString(name) && !slices.Contains(keep, name) {
			stale = append(stale, name)
		}
	}
	err := list.Err()
	for _, name := range stale {
		err = errors.Join(err, q.js.DeleteStream(ctx, name))
	}
	return err
}
