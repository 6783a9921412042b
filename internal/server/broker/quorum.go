package broker

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"example.com/drover/internal/server/store"
)

const (
	// metaGroup is the Raft group that has every server, and decides which of them hold a stream.
	metaGroup = "_meta_"
	// infoTimeout is short, since a stream without a leader gives no answer at all.
	infoTimeout = time.Second
)

// Voters returns those of some servers that count for the quorum of every Raft group that needs them.
// While a group is changing its members, or still counts a server that is not among these, there is none.
func (b *Broker) Voters(ctx context.Context, names []string, copies int) []string {
	voters := b.metaVoters(names)
	for _, stream := range store.Streams() {
		holders, behind := b.holders(ctx, stream)
		isStranger := func(id string) bool {
			return !slices.ContainsFunc(names, func(name string) bool { return peerID(name) == id })
		}
		if len(holders) < copies || slices.ContainsFunc(holders, isStranger) {
			return nil
		}
		// NATS does not count the vote of a server whose log is still empty.
		voters = slices.DeleteFunc(voters, func(name string) bool { return slices.Contains(behind, peerID(name)) })
	}
	return voters
}

func (b *Broker) metaVoters(names []string) (voters []string) {
	status := b.nats.Raftz(&natsserver.RaftzOptions{GroupFilter: metaGroup})
	if status == nil {
		return nil
	}
	group := (*status)[natsserver.DEFAULT_SYSTEM_ACCOUNT][metaGroup]
	peers := maps.Clone(group.Peers)
	for _, name := range names {
		if name == b.options.Name || peers[peerID(name)].Known {
			voters = append(voters, name)
		}
		delete(peers, peerID(name))
	}
	if group.Leader == "" || len(peers) > 0 {
		return nil
	}
	return voters
}

// holders returns the peer ids of a stream's group, and of those that lack part of its log. There are none unless it
// has a leader and is settled. It asks by hand, since the client's types leave out a change that is under way.
func (b *Broker) holders(ctx context.Context, stream string) (ids, behind []string) {
	ctx, cancel := context.WithTimeout(ctx, infoTimeout)
	defer cancel()
	answer, err := b.Store.RequestWithContext(ctx, "$JS.API.STREAM.INFO."+stream, nil)
	var info struct{ Cluster *natsserver.ClusterInfo }
	if err != nil || json.Unmarshal(answer.Data, &info) != nil || info.Cluster == nil || info.Cluster.Desired != nil {
		return nil, nil
	}
	ids = []string{peerID(info.Cluster.Leader)}
	for _, replica := range info.Cluster.Replicas {
		if replica.Pending {
			return nil, nil
		}
		ids = append(ids, replica.Peer)
		if !replica.Current || replica.Offline {
			behind = append(behind, replica.Peer)
		}
	}
	return ids, behind
}
