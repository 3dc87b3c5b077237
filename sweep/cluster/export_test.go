package cluster

import "time"

// SetVersion makes this process pass for another release.
func SetVersion(name string) { version = func() (string, error) { return name, nil } }

// WithTimeouts returns an endpoint that checks its server 20 times a second.
func WithTimeouts(e Endpoint, call, outage time.Duration) Endpoint {
	e.timeouts = timeouts{call: call, heartbeat: 50 * time.Millisecond, outage: outage}
	return e
}

// These decide what is safe beyond loopback, where no test goes.
var (
	ListenAddress   = listenAddress
	AllowsPlaintext = Endpoint.allowsPlaintext
)
