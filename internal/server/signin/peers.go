package signin

import (
	"maps"
	"slices"
	"strings"

	"example.com/drover/internal/protocol/api"
)

// PeerStamps has the FileStamps of each other server of a cluster, by its address.
type PeerStamps map[string]map[string]string

// disputing returns the servers on which an account is missing, or has another password.
func (p PeerStamps) disputing(name, stamp string) (servers []string) {
	for _, server := range slices.Sorted(maps.Keys(p)) {
		if p[server][name] != stamp {
			servers = append(servers, server)
		}
	}
	return servers
}

// SetPeers refuses, from now on, the users of the password file on whom another server disagrees.
// Nothing tells which file is the newer, and the other may be the one that took the access away.
func (g *Gate) SetPeers(peers PeerStamps) {
	for _, from := range g.sources {
		if file, isFile := from.Backend.(*passwordFile); isFile {
			file.mu.Lock()
			file.peers = peers
			file.mu.Unlock()
		}
	}
}

// entryOf returns the entry of an account that the file has, unless another server disagrees.
func (f *passwordFile) entryOf(name, stamp string) (*Entry, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	servers := strings.Join(f.peers.disputing(name, stamp), ", ")
	if servers == "" {
		delete(f.disputes, name)
		return &Entry{Stamp: stamp}, nil
	}
	if f.disputes[name] != servers {
		f.disputes[name] = servers
		f.log.Error("a user is refused, since the servers' password files differ: copy the right file to each", "user", name, "servers", servers)
	}
	const format = "the password files of the cluster's servers differ on %s, who is refused until every server has the same file"
	return nil, api.Errorf(api.Unavailable, format, name)
}
