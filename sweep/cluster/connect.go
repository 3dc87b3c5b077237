package cluster

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// connect finds out what kind of server this is by what it offers. The token is
// sent only once the server has passed the check for its kind. The connection
// survives outages, and calls fail after an error that no retry can mend.
func (e Endpoint) connect(fail func(error)) (*nats.Conn, error) {
	options := []nats.Option{
		nats.Token(e.Token), nats.Timeout(2 * e.timeouts.orDefault().call), nats.PingInterval(5 * time.Second),
		nats.MaxReconnects(-1), nats.ReconnectWait(retryPause), nats.ReconnectJitter(retryPause, retryPause),
		nats.ReconnectBufSize(-1), // an outage fails a call, which is then tried again
		e.onFailure(fail),
	}
	verified := []nats.Option{nats.Secure()}
	if e.Credentials != "" {
		options = append(options, nats.UserCredentials(e.Credentials))
	}
	if e.TLSFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	if e.CA != "" {
		verified = append(verified, nats.RootCAs(e.CA))
	}
	if e.Certificate != "" {
		verified = append(verified, nats.ClientCert(e.Certificate, e.Key))
	}
	for _, option := range slices.Concat(options, verified) {
		if err := option(&nats.Options{}); err != nil { // it reads its file
			return nil, fmt.Errorf("%w: %w", ErrRefused, err)
		}
	}
	try := func(more ...nats.Option) (*nats.Conn, error) {
		return nats.Connect(e.Server, slices.Concat(options, more)...)
	}
	// Of several servers, nats.go reports only the last one's error, and it may be down.
	several := strings.Contains(e.Server, ",")
	conn, err := try(nats.Secure(pinnedTLS(e.Token)))
	if errors.Is(err, errNotEmbedded) || several && err != nil && !errors.Is(err, errOtherToken) {
		conn, err = try(verified...)
	}
	if e.allowsPlaintext() && (errors.Is(err, nats.ErrSecureConnWanted) || several && isUnreachable(err)) {
		if e.Plaintext {
			conn, err = try()
		} else {
			conn, err = try(nats.IgnoreDiscoveredServers()) // which may be beyond loopback
		}
	}
	return conn, e.explain(err)
}

func isUnreachable(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return errors.Is(err, nats.ErrNoServers) || ok && op.Op == "dial"
}

// onFailure reports a connection that is closed for good, and a denied subject.
// The server tells of a denial only here: the call itself just times out.
func (e Endpoint) onFailure(fail func(error)) nats.Option {
	return func(o *nats.Options) error {
		o.ClosedCB = func(conn *nats.Conn) { fail(e.explain(cmp.Or(conn.LastError(), nats.ErrConnectionClosed))) }
		o.AsyncErrorCB = func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) {
				fail(fmt.Errorf("%w: %w; the user must be allowed to publish to %[3]s.>, _INBOX.>, $JS.API.> and $JS.ACK.>, and to subscribe to %[3]s.> and _INBOX.>",
					ErrRefused, err, e.queue()))
			} else if errors.Is(err, nats.ErrMaxSubscriptionsExceeded) {
				fail(fmt.Errorf("%w: %w", ErrRefused, err))
			}
		}
		return nil
	}
}

// explain names the cause of a failure to connect, and marks those that will last.
func (e Endpoint) explain(err error) error {
	hosts, hasUser, _ := e.hosts()
	server := strings.Join(hosts, ",")
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	op, _ := errors.AsType[*net.OpError](err)
	denied := errors.Is(err, errOtherToken) || errors.Is(err, nats.ErrAuthorization)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, nats.ErrAuthorization) && hasUser:
		return fmt.Errorf("%w: %s does not accept the user and password in its URL", ErrRefused, server)
	case errors.Is(err, nats.ErrAuthorization) && e.Credentials != "":
		return fmt.Errorf("%w: %s does not accept the credentials in %s", ErrRefused, server, e.Credentials)
	case denied && e.Token == "":
		return fmt.Errorf("%w: %s needs a login, and there is no token; set TARN_TOKEN, or give a user and password or credentials", ErrRefused, server)
	case denied:
		return fmt.Errorf("%w: the token is wrong for %s; set TARN_TOKEN to the server's", ErrRefused, server)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return fmt.Errorf("%w: %s offers no TLS; turn it on there, or allow plaintext on a network that you trust", ErrRefused, server)
	case untrusted:
		return fmt.Errorf("%w: %s: %w", ErrRefused, server, err)
	case notTLS && e.TLSFirst:
		return fmt.Errorf("%w: %s does not begin with TLS; leave out --tls-first", ErrRefused, server)
	case op != nil && op.Op == "remote error": // an alert from the server's side of TLS
		return fmt.Errorf("%w: %s may need a client certificate that it trusts: %w", ErrRefused, server, err)
	case errors.Is(err, nats.ErrTLS):
		return fmt.Errorf("cluster: cannot reach %s, which may need a client certificate that it trusts: %w", server, err)
	case errors.Is(err, os.ErrDeadlineExceeded) && !isUnreachable(err) && !e.TLSFirst:
		return fmt.Errorf("cluster: %s accepts connections but says nothing; if it has handshake_first, give --tls-first", server)
	}
	return fmt.Errorf("cluster: cannot reach %s: %w", server, err)
}
