package cluster_test

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/sweep/cluster"
)

func TestOnlyLoopbackIsLenient(t *testing.T) {
	for _, listen := range []string{"4222", ":4222", "127.0.0.1:4222"} {
		host, port, err := cluster.ListenAddress(listen, "short")
		require.NoError(t, err)
		assert.Equal(t, "127.0.0.1", host)
		assert.Equal(t, 4222, port)
	}
	for listen, want := range map[string]string{"0.0.0.0:4222": "16 characters", "node7:4222": "16 characters", "node7": "want PORT", "70000": "want PORT"} {
		_, _, err := cluster.ListenAddress(listen, "short")
		assert.ErrorContains(t, err, want)
	}
	for url, want := range map[string]bool{
		"localhost": true, "nats://127.0.0.1:1": true, "nats://[::1]:1": true,
		"nats://node7:4222": false, "nats://127.0.0.1:1,nats://node7": false, "nats://localhost@node7": false,
	} {
		assert.Equal(t, want, cluster.AllowsPlaintext(cluster.Endpoint{Server: url}), url)
	}
}

func TestAListenerEncryptsAndChecksTheToken(t *testing.T) {
	t.Parallel()
	e, _ := coordinate(t, gridStudy(""), cluster.Coordinator{})
	trusting := nats.Secure(&tls.Config{InsecureSkipVerify: true})
	for _, wrong := range []string{"", "another"} {
		_, err := nats.Connect(e.Server, trusting, nats.Token(wrong))
		assert.ErrorIs(t, err, nats.ErrAuthorization)
	}
	conn, err := nats.Connect(e.Server, trusting, nats.Token(token))
	require.NoError(t, err)
	assert.True(t, conn.TLSRequired())
	conn.Close()

	_, err = cluster.Coordinator{Listen: strings.TrimPrefix(e.Server, "nats://")}.Open(t.Context(), cluster.Work{})
	assert.ErrorContains(t, err, "Error listening on port")
}

func TestAUsersOwnServerIsSharedAndLeftClean(t *testing.T) {
	t.Parallel()
	e := cluster.Endpoint{Server: ownServer(t, 0, fmt.Sprintf("jetstream {}, authorization { token: %q }", token)).ClientURL(), Token: token, Plaintext: true}
	conn, err := nats.Connect(e.Server, nats.Token(token))
	require.NoError(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "tarn_orders"})
	require.NoError(t, err)

	_, result := coordinate(t, gridStudy(""), cluster.Coordinator{Endpoint: e})
	_, err = cluster.Coordinator{Endpoint: e}.Open(t.Context(), cluster.Work{})
	assert.ErrorContains(t, err, `another coordinator is using the queue "tarn"`)
	other := cluster.Worker{Endpoint: e, Wait: 50 * time.Millisecond}
	other.Queue = "other"
	assert.ErrorContains(t, other.Run(t.Context()), "no coordinator has answered")
	other.Token = "another"
	assert.ErrorContains(t, other.Run(t.Context()), "the token is wrong")

	require.NoError(t, cluster.Worker{Endpoint: e, Recipes: []sweep.Recipe{role{}.recipe()}}.Run(t.Context()))
	assert.Equal(t, locally(t, gridStudy("")), result())
	var names []string
	for name := range js.StreamNames(t.Context()).Name() {
		names = append(names, name)
	}
	assert.Equal(t, []string{"tarn_orders"}, names)
}
