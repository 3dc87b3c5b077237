package cluster

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// minTokenLength is the shortest token that may guard a port beyond loopback.
const minTokenLength = 16

// listenAddress reads "PORT", ":PORT" or "HOST:PORT". Without a host it is loopback.
func listenAddress(listen, token string) (host string, port int, err error) {
	if !strings.Contains(listen, ":") {
		listen = ":" + listen
	}
	host, digits, badForm := net.SplitHostPort(listen)
	number, badPort := strconv.ParseUint(digits, 10, 16)
	switch host = cmp.Or(host, "127.0.0.1"); {
	case badForm != nil || badPort != nil:
		err = fmt.Errorf("cluster: cannot listen on %q; want PORT or HOST:PORT", strings.TrimPrefix(listen, ":"))
	case token != "" && len(token) < minTokenLength && !isLoopback(net.JoinHostPort(host, digits)):
		err = fmt.Errorf("cluster: beyond loopback the token needs %d characters or more; leave TARN_TOKEN unset to have one made", minTokenLength)
	}
	return host, int(number), err
}

// embedded is a server in this process.
type embedded struct {
	server *server.Server
	store  string
	token  string
	url    string
	lock   *flock.Flock // of a temporary store
	// fail is called when the server can no longer write to its store.
	fail       func(error)
	startError atomic.Pointer[string]
}

// storeName is the server's folder inside a study's. It outlives only a crash,
// and then holds the results that the study had yet to record.
const storeName = ".tarn-queue"

func startServer(listen, token, dir string, fail func(error)) (e *embedded, err error) {
	host, port, err := listenAddress(listen, token)
	if err != nil {
		return nil, err
	}
	e = &embedded{store: filepath.Join(dir, storeName), token: token, fail: fail}
	if dir == "" {
		err = e.makeTemporaryStore()
	} else {
		err = os.MkdirAll(e.store, 0o700)
	}
	if err == nil && token == "" {
		err = e.makeToken()
	}
	if err == nil {
		err = e.listen(host, port)
	}
	if err != nil && dir == "" {
		_ = e.removeStore()
	}
	if err != nil {
		return nil, fmt.Errorf("cluster: %w", err)
	}
	return e, nil
}

// makeTemporaryStore makes a store in the system's temporary folder, and locks
// it. It first removes those that killed runs have left, which hold users' data.
func (e *embedded) makeTemporaryStore() (err error) {
	const prefix, lockName = "tarn-queue-", "lock"
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		store := filepath.Join(os.TempDir(), entry.Name())
		// Without the server's own folder, the store may be about to be locked.
		if _, err := os.Stat(filepath.Join(store, server.JetStreamStoreDir)); err != nil {
			continue
		}
		old := embedded{store: store, lock: flock.New(filepath.Join(store, lockName), flock.SetFlag(os.O_RDWR))}
		if abandoned, _ := old.lock.TryLock(); abandoned {
			_ = old.removeStore() // the next run tries again
		}
	}
	store, err := os.MkdirTemp("", prefix)
	e.store = store
	if err != nil {
		return err
	}
	// Where the file system has no locks, no other run can take this one either.
	e.lock = flock.New(filepath.Join(store, lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	_, _ = e.lock.TryLock()
	return nil
}

// makeToken keeps the token, so that workers can rejoin after a crash.
func (e *embedded) makeToken() error {
	path := filepath.Join(e.store, "token")
	if kept, err := os.ReadFile(path); err == nil && len(kept) >= minTokenLength {
		e.token = string(kept)
		return nil
	}
	e.token = rand.Text()
	return os.WriteFile(path, []byte(e.token), 0o600)
}

func (e *embedded) listen(host string, port int) error {
	config, err := serverTLS(e.token)
	if err != nil {
		return err
	}
	e.server, err = server.NewServer(&server.Options{
		Host: host, Port: cmp.Or(port, server.RANDOM_PORT), NoSigs: true,
		Authorization: e.token, AuthTimeout: 20, TLSConfig: config, TLSTimeout: 20,
		JetStream: true, StoreDir: e.store,
	})
	if err != nil {
		return err
	}
	e.server.SetLogger(e, false, false)
	e.server.Start()
	if e.startError.Load() != nil || !e.server.ReadyForConnections(10*time.Second) {
		e.server.Shutdown()
		return errors.New(*cmp.Or(e.startError.Load(), new("the server did not start")))
	}
	if net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname()
	}
	_, digits, _ := net.SplitHostPort(e.server.Addr().String())
	e.url = "nats://" + net.JoinHostPort(host, digits)
	return nil
}

func (e *embedded) connect(option nats.Option) (*nats.Conn, error) {
	return nats.Connect("", option, nats.InProcessServer(e.server), nats.Token(e.token))
}

// stop gives the workers a moment to leave, and removes the store. A store in a
// study's folder stays if the queue has failed or the disk is full, since it may
// hold results that the study could not record.
func (e *embedded) stop(failed bool) error {
	for deadline := time.Now().Add(200 * time.Millisecond); e.server.NumClients() > 0 && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
	temporary := e.lock != nil
	keep := !temporary && (failed || !hasRoom(e.store))
	e.server.Shutdown()
	e.server.WaitForShutdown()
	if keep {
		return nil
	}
	return e.removeStore()
}

// hasRoom reports whether a folder can take 64 KB more.
func hasRoom(dir string) bool {
	path := filepath.Join(dir, "probe")
	defer os.Remove(path) //nolint:errcheck // It goes with the store.
	return os.WriteFile(path, make([]byte, 64<<10), 0o600) == nil
}

func (e *embedded) removeStore() error {
	if e.lock != nil {
		_ = e.lock.Unlock() // Windows cannot remove an open file
	}
	return os.RemoveAll(e.store)
}

// The server reports only to its logger that it cannot start, or cannot write.

var writeFailure = regexp.MustCompile(`Critical write error|failed to store a msg|will be DISABLED`)

func (e *embedded) Errorf(format string, v ...any) {
	if line := fmt.Sprintf(format, v...); writeFailure.MatchString(line) {
		e.fail(fmt.Errorf("cluster: cannot write to the queue in %s: %s", e.store, line))
	}
}

func (e *embedded) Fatalf(format string, v ...any) {
	e.startError.Store(new(fmt.Sprintf(format, v...)))
}
func (*embedded) Warnf(string, ...any)   {}
func (*embedded) Noticef(string, ...any) {}
func (*embedded) Debugf(string, ...any)  {}
func (*embedded) Tracef(string, ...any)  {}
