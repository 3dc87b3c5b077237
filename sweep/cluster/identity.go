package cluster

import (
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"sync"
	"time"
)

// An embedded server's TLS key is derived from the token. A worker that knows
// the token therefore knows the public key to expect, and needs no certificate
// authority, while a server that does not know it cannot finish the handshake.

const embeddedName = "tarn sweep"

var (
	errNotEmbedded = errors.New("the server is not embedded in a coordinator")
	errOtherToken  = errors.New("the server has another token")
)

// lastKey saves deriving one key again at each connection.
var lastKey struct {
	sync.Mutex
	token string
	key   ed25519.PrivateKey
}

// deriveKey is slow on purpose, since anyone who connects can test guesses at the
// token against the public key.
func deriveKey(token string) (ed25519.PrivateKey, error) {
	const rounds = 200_000
	lastKey.Lock()
	defer lastKey.Unlock()
	if lastKey.key == nil || lastKey.token != token {
		seed, err := pbkdf2.Key(sha256.New, token, []byte("tarn sweep server key"), rounds, ed25519.SeedSize)
		if err != nil {
			return nil, err
		}
		lastKey.token, lastKey.key = token, ed25519.NewKeyFromSeed(seed)
	}
	return lastKey.key, nil
}

func serverTLS(token string) (*tls.Config, error) {
	key, err := deriveKey(token)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: embeddedName}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(10, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}, err
}

// pinnedTLS accepts only the server whose key comes from the token.
func pinnedTLS(token string) *tls.Config {
	return &tls.Config{
		InsecureSkipVerify: true, // of names and issuers; the key is checked below
		VerifyConnection: func(state tls.ConnectionState) error {
			leaf := state.PeerCertificates[0]
			if leaf.Subject.CommonName != embeddedName {
				return errNotEmbedded
			}
			key, err := deriveKey(token)
			if public, ok := leaf.PublicKey.(ed25519.PublicKey); err == nil && (!ok || token == "" || !public.Equal(key.Public())) {
				return errOtherToken
			}
			return err
		},
	}
}
