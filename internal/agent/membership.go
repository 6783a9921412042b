package agent

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nkeys"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/sys/statefile"
)

const (
	membershipFile   = "membership.json"
	membershipFormat = 1
)

// membership is the agent's identity, and the server that it is enrolled with.
type membership struct {
	ID      string   `json:"id"`
	Seed    string   `json:"seed"` // of its nkey
	Pin     string   `json:"pin,omitempty"`
	Servers []string `json:"servers,omitempty"`
	// Cluster has the addresses that the server has told of.
	Cluster []string `json:"cluster,omitempty"`
	// Further are the pins of the other servers that it has had a token for.
	Further []string `json:"further,omitempty"`
	// Redundant is set in a sibling whose address leads to a server that another sibling already serves.
	Redundant bool `json:"redundant,omitempty"`
	// Spent is the digest of the token that the agent joined with. The token is never offered again,
	// or a deleted key would be accepted again at once.
	Spent string `json:"spent,omitempty"`

	mu            sync.Mutex // guards Cluster
	config        *Config
	key           nkeys.KeyPair
	joinSecret    string
	furtherTokens map[string]string // by pin
	// lastGood is tried first, since another address may take seconds to fail.
	lastGood string
	// stalled is the address that most recently took seconds to fail. It is tried last.
	stalled string
}

// loadMembership reads the stored membership, and applies the configuration over it. It makes a key if
// there is none, and stores nothing.
func loadMembership(c *Config) (m *membership, stored bool, err error) {
	m = &membership{config: c}
	if stored, err = statefile.Load(filepath.Join(c.Dir, membershipFile), membershipFormat, m); err != nil {
		return nil, false, err
	}
	m.ID = cmp.Or(c.ID, m.ID)
	pin := trust.NormalPin(c.Pin)
	m.furtherTokens = map[string]string{}
	for i, text := range strings.FieldsFunc(c.Join, func(r rune) bool { return r == ',' }) {
		token, err := trust.ParseToken(trust.Join, text)
		switch {
		case err != nil:
			return nil, false, fmt.Errorf("--join takes a token from `drover keys token`: %w", err)
		case i > 0:
			m.furtherTokens[token.Pin] = text
			m.Further = slices.Compact(slices.Sorted(slices.Values(append(m.Further, token.Pin))))
		case pin != "" && pin != token.Pin:
			return nil, false, errors.New("the join token is for another server than the one in master_finger")
		case trust.Digest(token.Secret) != m.Spent:
			m.joinSecret = token.Secret
			m.Pin = token.Pin
			m.Servers = token.Servers
			m.ID = cmp.Or(m.ID, token.Host)
			m.Cluster = nil
			if token.Spread {
				m.Cluster = token.Servers
			}
		}
	}
	m.Pin = cmp.Or(pin, m.Pin)
	if len(c.Servers) > 0 {
		m.Servers = c.Servers
	}
	if m.ID == "" {
		m.ID, err = os.Hostname()
		if err != nil {
			return nil, false, fmt.Errorf("this host has no name (%w): give --id", err)
		}
	}
	if err := link.CheckID(m.ID); err != nil {
		return nil, false, err
	}
	return m, stored, m.loadKey()
}

func (m *membership) loadKey() (err error) {
	if m.Seed != "" {
		m.key, err = nkeys.FromSeed([]byte(m.Seed))
		if err != nil {
			return fmt.Errorf("the key in %s is damaged: %w", filepath.Join(m.config.Dir, membershipFile), err)
		}
		return nil
	}
	m.key, err = nkeys.CreateUser()
	if err != nil {
		return err
	}
	seed, err := m.key.Seed()
	m.Seed = string(seed)
	return err
}

func (m *membership) save() error {
	return statefile.Save(filepath.Join(m.config.Dir, membershipFile), membershipFormat, m)
}

// spendToken is for when the server has accepted the key.
func (m *membership) spendToken() error {
	if m.joinSecret == "" {
		return nil
	}
	m.Spent = trust.Digest(m.joinSecret)
	m.joinSecret = ""
	return m.save()
}

func (m *membership) publicKey() string {
	key, _ := m.key.PublicKey() // a pair that was made from a seed has one
	return key
}

// learn keeps the addresses of the server's cluster.
func (m *membership) learn(cluster []string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	cluster = slices.Sorted(slices.Values(cluster))
	if slices.Equal(cluster, m.Cluster) {
		return nil
	}
	m.Cluster = cluster
	return m.save()
}

// timeouts returns the ping interval and the handshake timeout. Both are short in a cluster, where the
// agent can turn to another server.
func (m *membership) timeouts() (ping, handshake time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case len(m.Cluster) > 0:
		return 5 * time.Second, 8 * time.Second
	case len(m.Servers) > 1 || m.config.family.turn != nil:
		return 20 * time.Second, link.HandshakeTimeout
	}
	return 20 * time.Second, link.LongestHandshake
}

func (m *membership) addresses() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	addresses := slices.Clone(m.Servers)
	for i, address := range addresses {
		addresses[i] = m.config.withPort(address)
	}
	for _, address := range m.Cluster {
		if !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	if m.config.Shuffle || len(m.Cluster) > 0 {
		rand.Shuffle(len(addresses), func(i, j int) { addresses[i], addresses[j] = addresses[j], addresses[i] })
	}
	place := 0
	if len(m.Cluster) > 0 {
		place = len(addresses) - 1 // it is the likeliest to have failed
	}
	if i := slices.Index(addresses, m.lastGood); i >= 0 {
		addresses[place], addresses[i] = addresses[i], addresses[place]
	}
	if i := slices.Index(addresses, m.stalled); i >= 0 {
		addresses = append(slices.Delete(addresses, i, i+1), m.stalled)
	}
	return addresses
}
