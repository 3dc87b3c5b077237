package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Endpoint is a server, and the right to use it.
type Endpoint struct {
	// Server is a URL such as nats://host:4222, or several with commas between.
	Server string
	Token  string
	// Queue tells apart sweeps that share a server. The default is "tarn".
	Queue string

	// The rest are for a NATS cluster of the user's own.

	// CA is a file of certificates to trust in place of the system's.
	CA string
	// Certificate and Key are PEM files, for a server that verifies its clients.
	Certificate, Key string
	// TLSFirst begins with the TLS handshake, for a server with handshake_first.
	TLSFirst bool
	// Credentials is a NATS credentials file.
	Credentials string
	// Plaintext accepts a server without TLS. Otherwise one is accepted only on
	// loopback, and only if there is no token, password or credentials to send.
	Plaintext bool

	timeouts timeouts
}

// ErrRefused means that a worker and a server or its coordinator will not work
// together, so trying again is of no use.
var ErrRefused = errors.New("cluster: refused")

var queueName = regexp.MustCompile(`^[A-Za-z0-9-]{1,64}$`)

func (e Endpoint) queue() string { return cmp.Or(e.Queue, "tarn") }

func (e Endpoint) checkQueue() error {
	if !queueName.MatchString(e.queue()) {
		return fmt.Errorf("cluster: the queue is %q; want up to 64 letters, digits and hyphens", e.Queue)
	}
	return nil
}

// Check refuses an endpoint that is spelt wrongly.
func (e Endpoint) Check() error {
	_, _, err := e.hosts()
	if (e.Certificate == "") != (e.Key == "") {
		err = errors.Join(err, errors.New("cluster: a client certificate and its key go together; give both"))
	}
	return errors.Join(err, e.checkQueue())
}

// hosts returns each server's host and port, which unlike a URL hold no password.
// It also reports whether any URL names a user.
func (e Endpoint) hosts() (hosts []string, hasUser bool, _ error) {
	for server := range strings.SplitSeq(e.Server, ",") {
		if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		u, err := url.Parse(server)
		if err != nil || u.Hostname() == "" || u.Scheme != "nats" && u.Scheme != "tls" {
			return nil, false, errors.New("cluster: the server must be a URL such as nats://HOST:4222")
		}
		hasUser = hasUser || u.User != nil
		hosts = append(hosts, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "4222")))
	}
	return hosts, hasUser, nil
}

func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// allowsPlaintext reports whether a server without TLS is acceptable. Loopback
// is no place for a secret, since any user of the machine may listen there.
func (e Endpoint) allowsPlaintext() bool {
	hosts, hasUser, err := e.hosts()
	secret := hasUser || e.Token != "" || e.Credentials != ""
	remote := slices.ContainsFunc(hosts, func(host string) bool { return !isLoopback(host) })
	return err == nil && (e.Plaintext || !secret && !remote)
}
