package cluster_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/sweep/cluster"
)

// manualPermissions reads the subjects that the manual lists after "publish" or "subscribe".
func manualPermissions(t *testing.T, verb string) (subjects []string) {
	t.Helper()
	manual, err := os.ReadFile("../../docs/cluster.md")
	require.NoError(t, err)
	match := regexp.MustCompile(verb + `: (\[.*\])`).FindSubmatch(manual)
	require.NotNil(t, match)
	require.NoError(t, json.Unmarshal(match[1], &subjects))
	return subjects
}

func restrictedServer(t *testing.T, publish, subscribe []string) cluster.Endpoint {
	t.Helper()
	s := ownServer(t, 0, fmt.Sprintf(`jetstream { max_file_store: 1MB }
		authorization { users: [{user: u, password: p, permissions { publish: ["%s"], subscribe: ["%s"] }}] }`,
		strings.Join(publish, `", "`), strings.Join(subscribe, `", "`)))
	return quick("nats://u:p@" + s.Addr().String())
}

func TestTheManualsPermissionsAreEnoughAndEachIsNeeded(t *testing.T) {
	t.Parallel()
	publish, subscribe := manualPermissions(t, "publish"), manualPermissions(t, "subscribe")
	echo(t, restrictedServer(t, publish, subscribe), 70_000, 10, 10)

	for i, missing := range slices.Concat(publish, subscribe) {
		t.Run("without "+missing, func(t *testing.T) {
			t.Parallel()
			publish, subscribe := slices.Clone(publish), slices.Clone(subscribe)
			if k := i - len(publish); k < 0 {
				publish = slices.Delete(publish, i, i+1)
			} else {
				subscribe = slices.Delete(subscribe, k, k+1)
			}
			e := restrictedServer(t, publish, subscribe)
			q, err := cluster.Coordinator{Endpoint: e}.Open(t.Context(), cluster.Work{Kind: "echo"})
			if err == nil {
				defer func() { assert.NoError(t, q.Close()) }()
				// The first of the coordinator and the worker to be denied gives the cause.
				ctx, stop := context.WithCancelCause(t.Context())
				worker := work(t, echoWorker(e))
				go func() { stop(worker()) }()
				for k := 0; err == nil; k++ {
					_, err = q.Do(ctx, fmt.Append(nil, k))
				}
			}
			assert.ErrorContains(t, err, `to "`+strings.TrimSuffix(missing, ">"))
			assert.ErrorContains(t, err, "must be allowed to")
		})
	}
}

func TestAWrongPasswordIsNamed(t *testing.T) {
	t.Parallel()
	address := ownServer(t, 0, "authorization { user: u, password: p }").Addr().String()
	err := cluster.Worker{Endpoint: quick("nats://u:hunter2@" + address)}.Run(t.Context())
	assert.EqualError(t, err, "cluster: refused: "+address+" does not accept the user and password in its URL")
}

func TestNoSecretTravelsInClearUnlessAllowed(t *testing.T) {
	t.Parallel()
	s := ownServer(t, 0, fmt.Sprintf("authorization { token: %q }", token))
	for _, e := range []cluster.Endpoint{{Server: s.ClientURL(), Token: token}, {Server: "nats://u:p@" + s.Addr().String()}} {
		err := cluster.Worker{Endpoint: e}.Run(t.Context())
		assert.ErrorIs(t, err, cluster.ErrRefused)
		assert.ErrorContains(t, err, "offers no TLS")
	}
	assert.ErrorContains(t, openError(t, cluster.Endpoint{Server: s.ClientURL(), Token: token, Plaintext: true}), "JetStream")
}

// selfSigned writes a certificate for loopback that serves as its own authority.
func selfSigned(t *testing.T) (certificate, key string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	certificate, key = filepath.Join(t.TempDir(), "certificate.pem"), filepath.Join(t.TempDir(), "key.pem")
	require.NoError(t, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	require.NoError(t, os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), 0o600))
	return certificate, key
}

func TestAUsersOwnServerWithTLS(t *testing.T) {
	t.Parallel()
	certificate, key := selfSigned(t)
	endpoint := func(settings string) cluster.Endpoint {
		config := fmt.Sprintf("jetstream {}, tls { cert_file: %q, key_file: %q, ca_file: %[1]q, %[3]s }", certificate, key, settings)
		return cluster.Endpoint{Server: "nats://" + ownServer(t, 0, config).Addr().String()}
	}
	e := endpoint("verify: true")
	err := openError(t, e)
	assert.ErrorIs(t, err, cluster.ErrRefused)
	assert.ErrorContains(t, err, "failed to verify certificate")
	e.CA = certificate
	assert.ErrorContains(t, openError(t, e), "may need a client certificate")
	e.Certificate = certificate
	assert.ErrorContains(t, openError(t, e), "give both")
	e.Key = certificate
	assert.ErrorIs(t, openError(t, e), cluster.ErrRefused)
	e.Key = key
	echo(t, e, 10, 1, 1)
	e.TLSFirst = true
	assert.ErrorContains(t, openError(t, e), "leave out --tls-first")

	e = endpoint("handshake_first: true")
	e.CA = certificate
	assert.ErrorContains(t, openError(t, cluster.WithTimeouts(e, 250*time.Millisecond, patience)), "give --tls-first")
	e.TLSFirst = true
	echo(t, e, 10, 1, 1)
}
