// Package server puts a server together from the folders below, and holds its
// side of the conversation with each agent.
package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/ca"
	"example.com/drover/internal/server/cluster"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/statefile"
)

// Server is one that is running.
type Server struct {
	// APIAddress is that of the HTTPS API, if there is one.
	APIAddress string
	// WebURL is that of rest_cherrypy, if there is one.
	WebURL string

	config *Config
	// lifetime closes what lasts as long as the server; stage, the broker and what
	// leads through it, which are replaced when the server grows into a cluster.
	lifetime, stage closers
	node            *cluster.Node
	// current is the term, while the server leads.
	current    atomic.Pointer[term]
	unwritable chan string
}

func newServer(config *Config) *Server {
	s := &Server{config: config, unwritable: make(chan string, 1)}
	s.node = cluster.New(cluster.Options{
		Dir: config.Dir, PrivateDir: s.privateDir(), AuthorityFile: s.authorityFile(),
		Route: config.Cluster, Advertise: config.advertised, Gate: config.gate, Log: config.Log,
	})
	return s
}

// Start returns once agents and clients are admitted; in a cluster, once they
// would be if it has a leader. ctx bounds only the starting.
func Start(ctx context.Context, config *Config) (_ *Server, err error) {
	s := newServer(config)
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	openNode := func(ctx context.Context) error { return s.node.Open(ctx, config.Join) }
	for _, step := range []func(context.Context) error{s.claim, openNode, s.openAuthority, s.node.CheckMembership, s.startStage, s.listen} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	s.lifetime.background(s.awaitGrowth)
	s.lifetime.background(s.node.WatchMembership)
	if config.AutoAccept {
		config.Log.Warn("auto_accept is on: anyone who can reach this server may join it, and is given its files and pillar")
	}
	config.Log.Info("ready", "dir", config.Dir, "agents", s.node.Broker.Load().Address(),
		"api", s.APIAddress, "web", s.WebURL, "pin", s.node.Authority.Pin())
	return s, nil
}

// Close stops the server. Jobs that are not done go on at its next start.
func (s *Server) Close() { s.lifetime.close() }

func (s *Server) privateDir() string { return privateDirOf(s.config) }

func privateDirOf(config *Config) string { return filepath.Join(config.Dir, "private") }

func (s *Server) authorityFile() string { return filepath.Join(s.privateDir(), "authority.pem") }

func (s *Server) keysFile() string { return filepath.Join(s.privateDir(), "keys.json") }

// storeFiles returns the folder in which NATS makes its own, and the store's witness.
func (s *Server) storeFiles(inCluster bool) (dir, witness string) {
	if inCluster {
		return filepath.Join(s.privateDir(), "replica"), filepath.Join(s.privateDir(), "replica.witness")
	}
	return s.privateDir(), filepath.Join(s.privateDir(), "witness")
}

func (s *Server) storeOptions() store.Options {
	return store.Options{Keep: s.config.retention(), Witness: s.node.Witness.Load(), Log: s.config.Log, Vet: s.vet}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}

func (s *Server) claim(context.Context) error {
	release, err := statefile.Claim(s.config.Dir, 0o755)
	if err != nil {
		return err
	}
	s.lifetime.atClose(release)
	s.lifetime.atClose(s.stage.close)
	return errors.Join(os.MkdirAll(s.privateDir(), 0o700), os.RemoveAll(s.scratchDir()))
}

func (s *Server) openAuthority(context.Context) (err error) {
	if !exists(s.authorityFile()) && (exists(s.keysFile()) || s.node.InCluster()) {
		return fmt.Errorf("%s is missing, and every agent has pinned it: put it back, or run `drover server restore` with a backup", s.authorityFile())
	}
	names := s.config.certificateNames()
	if s.config.Cluster != "" {
		names = append(names, s.node.Name()) // by which the others would know a removed server
	}
	if s.node.Authority, err = ca.Open(s.authorityFile(), names); err != nil {
		return err
	}
	public := filepath.Join(s.config.Dir, "ca.pem")
	if have, _ := os.ReadFile(public); slices.Equal(have, s.node.Authority.PEM()) { // a missing one differs
		return nil
	}
	return statefile.Write(public, s.node.Authority.PEM(), 0o644)
}

func (s *Server) startBroker() (b *broker.Broker, err error) {
	options := broker.Options{Name: s.node.Name(), TLS: s.node.Authority.TLS(), Pin: s.node.Authority.Pin(), Log: s.config.Log, Unwritable: s.unwritable}
	options.Cluster = s.node.BrokerConfig()
	options.StoreDir, _ = s.storeFiles(options.Cluster != nil)
	err = s.listenAtLastPort(s.config.Listen, func(p *ports) *int { return &p.Agents }, func(address string) (string, error) {
		options.Listen = address
		if b, err = broker.Start(options); err != nil {
			return "", err
		}
		s.stage.atClose(b.Close)
		return b.Address(), nil
	})
	return b, err
}

func (s *Server) startStage(ctx context.Context) error {
	_, witnessFile := s.storeFiles(s.node.InCluster())
	witness, err := store.OpenWitness(witnessFile)
	if err != nil {
		return err
	}
	s.stage.atClose(witness.Close)
	s.node.Witness.Store(witness)
	if err := s.inspectUnproved(witness); err != nil {
		return s.adviseRecovery(err)
	}
	inCluster := s.node.InCluster()
	if inCluster {
		if err := s.logReplicaDamage(witness); err != nil {
			return err
		}
	}
	b, err := s.startBroker()
	if err != nil {
		return err
	}
	s.node.Broker.Store(b)
	if inCluster {
		candidate := s.candidate(b)
		s.stage.background(func(ctx context.Context) { s.node.LeadWhenElected(ctx, b, candidate) })
		return nil
	}
	if err := s.importSeed(ctx, b, ""); err != nil {
		return err
	}
	stored, err := store.Open(ctx, b.Store, s.storeOptions())
	if err != nil {
		return s.adviseRecovery(err)
	}
	t, err := s.beginTerm(ctx, b, stored)
	if err == nil {
		s.stage.atClose(t.close)
	}
	return err
}
