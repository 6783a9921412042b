package broker

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
)

// evictTimeout is short, since a request that meets an election gets no answer at all.
const evictTimeout = 2 * time.Second

// Evict returns nil once Raft no longer counts the server of a name. JetStream then gives its copies to others.
func (b *Broker) Evict(ctx context.Context, name string) error {
	system, err := b.connect(natsserver.DEFAULT_SYSTEM_ACCOUNT)
	if err != nil {
		return err
	}
	defer system.Close()
	ctx, cancel := context.WithTimeout(ctx, evictTimeout)
	defer cancel()
	request, _ := json.Marshal(natsserver.JSApiMetaServerRemoveRequest{Peer: peerID(name)}) // text always encodes
	answer, err := system.RequestWithContext(ctx, natsserver.JSApiRemoveServer, request)
	if err != nil {
		return fmt.Errorf("the cluster does not answer: %w", err)
	}
	var response natsserver.JSApiMetaServerRemoveResponse
	if err := json.Unmarshal(answer.Data, &response); err != nil {
		return err
	}
	if response.Error == nil || natsserver.IsNatsErr(response.Error, natsserver.JSClusterServerNotMemberErr) {
		return nil
	}
	return response.Error
}

// peerID is Raft's name for a server. NATS takes the server's own name only if it has heard from it since it started.
func peerID(name string) string {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	sum := sha256.Sum256([]byte(name))
	id := sum[:8]
	for i := range id {
		id[i] = digits[int(id[i])%len(digits)]
	}
	return string(id)
}

// AllKnowRemoved reports whether each server that is running has heard that the one of a name is removed.
func (b *Broker) AllKnowRemoved(name string) bool {
	r := b.relay
	r.relayMu.Lock()
	defer r.relayMu.Unlock()
	for _, member := range r.members {
		if time.Since(member.at) < silenceTimeout && !slices.Contains(member.news.Removed, name) {
			return false
		}
	}
	return true
}
