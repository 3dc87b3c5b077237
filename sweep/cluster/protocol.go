package cluster

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// status is what a coordinator tells its workers. Releases that differ must be
// able to read each other's version.
type status struct {
	Version string `json:"version"`
	Kind    string `json:"kind"`
	// Setup and Results name streams, and are the same after a resume.
	Setup     string `json:"setup"`
	SetupSize int    `json:"setup_size"`
	Results   string `json:"results"`
	// Tasks names the work queue, which each run makes afresh.
	Tasks    string        `json:"tasks"`
	Lease    time.Duration `json:"lease"`
	Attempts int           `json:"attempts"`
	Ended    bool          `json:"ended"`
	// Failure is why the work ended, if the server was at fault.
	Failure string `json:"failure,omitempty"`
}

// The plain NATS subjects of a queue, after its name.
const (
	askSubject  = ".ask"  // a request for the status, which is also a worker's heartbeat
	tellSubject = ".tell" // the status, when it changes
	logSubject  = ".log"  // a line from a worker, for the coordinator's user
)

// subjectOf returns the subject of the stream QUEUE_ID, which is QUEUE.ID. One
// permission therefore covers all of a queue's subjects.
func subjectOf(stream string) string { return strings.Replace(stream, "_", ".", 1) }

// directSubject takes a result straight to the coordinator, when its stream cannot.
func directSubject(results string) string { return subjectOf(results) + ".direct" }

const (
	consumerName = "workers"

	keyHeader     = "Tarn-Key"
	outcomeHeader = "Tarn-Outcome"
	// chunkHeader is "ID OFFSET SIZE", on each message of a result that needs several.
	chunkHeader = "Tarn-Chunk"
)

// The outcomes, which say what the body of a result is.
const (
	answered = "answered" // the answer
	failed   = "failed"   // the handler's error
	lost     = "lost"     // nothing: the task has used up its attempts
)

// overhead bounds what a message needs for its subject and headers.
const overhead = 512

// chunkSize returns the bytes in each message of a setup or a long result.
func chunkSize(conn *nats.Conn) int { return max(min(int(conn.MaxPayload())-overhead, 512<<10), 1) }

// contentKey names a task or a setup by its contents.
func contentKey(parts ...[]byte) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
