package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

type result struct {
	outcome string
	body    []byte
}

// pendingTask is where a task and its result meet, whichever comes first.
type pendingTask struct {
	result  chan result
	queued  atomic.Bool   // the server has accepted the task
	requeue chan struct{} // the server has lost it
}

// taskTable holds the pending tasks by key. It is safe for concurrent use.
type taskTable struct {
	mu     sync.Mutex
	tasks  map[string]*pendingTask
	chunks map[string]map[int][]byte // of incomplete results, by id and offset
}

func (t *taskTable) get(key string) *pendingTask {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tasks[key] == nil {
		t.tasks[key] = &pendingTask{result: make(chan result, 1), requeue: make(chan struct{}, 1)}
	}
	return t.tasks[key]
}

func (t *taskTable) remove(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.tasks, key)
}

// queued returns the tasks that the server has accepted.
func (t *taskTable) queued() []*pendingTask {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(t.tasks)), func(p *pendingTask) bool { return !p.queued.Load() })
}

// receive takes one message of a result. It ignores probes, which have no key.
func (t *taskTable) receive(header nats.Header, data []byte) {
	key, complete := header.Get(keyHeader), true
	if position := header.Get(chunkHeader); position != "" {
		data, complete = t.assemble(position, data)
	}
	if key == "" || !complete {
		return
	}
	select {
	case t.get(key).result <- result{header.Get(outcomeHeader), data}:
	default: // delivery is at least once, and the first result stands
	}
}

// assemble adds a chunk, and returns the whole body once it has all of them.
// Chunks may repeat, and may come in any order.
func (t *taskTable) assemble(position string, chunk []byte) (body []byte, complete bool) {
	var id string
	var offset, size int
	if _, err := fmt.Sscan(position, &id, &offset, &size); err != nil {
		return nil, false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.chunks[id] == nil {
		t.chunks[id] = map[int][]byte{}
	}
	chunks := t.chunks[id]
	chunks[offset] = chunk
	for _, chunk := range chunks {
		size -= len(chunk)
	}
	if size > 0 {
		return nil, false
	}
	for _, offset := range slices.Sorted(maps.Keys(chunks)) {
		body = append(body, chunks[offset]...)
	}
	delete(t.chunks, id)
	return body, true
}

// resultReader follows the stream of results, and removes those that it has read.
type resultReader struct {
	stream    jetstream.Stream
	consuming jetstream.ConsumeContext
	position  atomic.Uint64 // the sequence number of the last message read

	delivered  uint64
	mark       uint64 // the next purge removes the messages before this one
	sinceMark  int64  // bytes
	purgeEvery int64
}

// followResults reads the results from the start of their stream, in place of any earlier reader.
func (q *Queue) followResults(ctx context.Context) error {
	q.reader.stop()
	stream, err := q.js.Stream(ctx, q.status.Results)
	if err != nil {
		return err
	}
	consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true, InactiveThreshold: 30 * time.Second,
	})
	if err != nil {
		return err
	}
	r := &resultReader{stream: stream, purgeEvery: stream.CachedInfo().Config.MaxBytes / 4}
	r.consuming, err = consumer.Consume(func(m jetstream.Msg) {
		// After a gap it reads no more. The next check then fails, and starts a new reader.
		if meta, err := m.Metadata(); err == nil && meta.Sequence.Consumer == r.delivered+1 {
			q.pending.receive(m.Headers(), m.Data())
			r.advance(q.alive, meta.Sequence.Stream, len(m.Data()))
		}
	}, jetstream.PullMaxMessages(64)) // at most 32 MB, below what a server buffers for a client
	if err == nil {
		q.reader = r
	}
	return err
}

// advance notes that a message was read. The latest quarter of the stream's
// capacity stays, since the caller of [Queue.Do] may crash before it records a result.
func (r *resultReader) advance(ctx context.Context, sequence uint64, size int) {
	r.delivered++
	r.position.Store(sequence)
	if r.sinceMark += int64(size) + overhead; r.sinceMark < r.purgeEvery {
		return
	}
	// If a purge fails, the next message tries again.
	if r.mark == 0 || r.stream.Purge(ctx, jetstream.WithPurgeSequence(r.mark)) == nil {
		r.mark, r.sinceMark = sequence+1, 0
	}
}

// await returns once the reader has reached a message, or has not moved for the timeout.
func (r *resultReader) await(ctx context.Context, sequence uint64, timeout time.Duration) error {
	for last, moved := r.position.Load(), time.Now(); last < sequence; {
		if !sleep(ctx, 2*time.Millisecond) || time.Since(moved) > timeout {
			return errors.New("results are stored but not delivered")
		}
		if position := r.position.Load(); position != last {
			last, moved = position, time.Now()
		}
	}
	return nil
}

func (r *resultReader) stop() {
	if r != nil {
		r.consuming.Stop()
	}
}
