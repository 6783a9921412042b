// Package link is the protocol between a server and its agents. One NATS
// connection is one session: messages and streams, in order, until it ends.
//
// An agent draws a secret for each connection. The secret names the session's
// two subjects, which are all that the connection may use, and keys a MAC on
// every frame. So no frame can be forged, replayed or sent to another agent,
// whatever NATS is talked into delivering.
package link

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
)

// Protocol numbers the frames and messages of this package. Raise it with any
// change that an older peer would misread.
const Protocol = 1

// OldestProtocol is the first that a server still speaks, since a fleet is upgraded after its server.
// Raise it only with an upgrade step in CHANGELOG.md.
const OldestProtocol = 1

// CheckProtocol returns why a server cannot work with an agent that speaks a protocol, or nil.
func CheckProtocol(agent int) error {
	switch {
	case agent < OldestProtocol:
		return fmt.Errorf("the agent speaks protocol %d, and this server none before %d: upgrade the agent", agent, OldestProtocol)
	case agent > Protocol:
		return fmt.Errorf("the agent speaks protocol %d, and this server none after %d: upgrade the server", agent, Protocol)
	}
	return nil
}

// Kind says what a frame holds. A peer ignores one that it does not know.
type Kind byte

// The messages, each named after its type below.
const (
	KindHello   Kind = iota + 1 // from the agent, first, and then to read the clock
	KindStatus                  // to the agent, for each hello and when its key's state changes
	KindProfile                 // from the agent, once it is accepted
	KindWelcome                 // to the agent, which now counts as connected
	KindOrder                   // to the agent
	KindProbe                   // to the agent: a Ref, to be answered with KindRunning or KindReturn
	KindRunning                 // from the agent: a Ref
	KindReturn                  // from the agent, again on each connection until KindStored
	KindStored                  // to the agent: a Ref
	KindStop                    // to the agent: a Ref
	KindCarry                   // between a syndic and the server above it: a Carried
)

// Hello opens a session.
type Hello struct {
	Protocol int `json:"protocol"`
	// JoinSecret is from a join token.
	JoinSecret string `json:"join,omitempty"`
	// Caller marks `drover call`, which borrows the agent's key and takes no jobs.
	Caller bool `json:"caller,omitempty"`
	// Syndic marks a server, which takes no jobs itself and carries a session for each of its hosts.
	Syndic bool `json:"syndic,omitempty"`
	// PID is the daemon's process.
	PID int `json:"pid,omitempty"`
}

// KeyState is what the server makes of an agent's key.
type KeyState string

// The states of a key.
const (
	Accepted KeyState = "accepted"
	Pending  KeyState = "pending"
	Rejected KeyState = "rejected"
	Denied   KeyState = "denied" // the id belongs to another key
)

// Status answers a Hello.
type Status struct {
	State  KeyState  `json:"state"`
	Reason string    `json:"reason,omitempty"`
	Time   time.Time `json:"time"`
	// Cluster has the addresses of all its servers, if there are several.
	Cluster []string `json:"cluster,omitempty"`
}

// MaxGrains bounds the grains of an agent, as JSON.
const MaxGrains = 256 << 10

// Profile is what an agent says of itself.
type Profile struct {
	Version   string      `json:"version"`
	Grains    *value.Dict `json:"grains"`
	Functions []string    `json:"functions"`
	// Absent, from a syndic, says that the host is known there and not connected.
	Absent bool `json:"absent,omitempty"`
	// PillarEnv is the environment that its pillar comes from; empty is all.
	PillarEnv string `json:"pillarenv,omitempty"`
}

// Welcome says what there is for the agent to fetch.
type Welcome struct {
	Pillar  bool `json:"pillar,omitempty"`
	Modules bool `json:"modules,omitempty"`
	// Returners are the server's, which a scheduled run may name.
	Returners []string `json:"returners,omitempty"`
	// Fleet is how many hosts the server knows. The more there are, the slower each should retry a lost connection.
	Fleet int `json:"fleet,omitempty"`
}

// Order is one host's part of a job. It may arrive more than once.
type Order struct {
	ID string `json:"id"`
	job.Target
	job.Work
	User string `json:"user"`
	// Expires is the server's time after which the work must not start.
	Expires time.Time `json:"expires"`
	// Masked says that the arguments are secret.
	Masked bool `json:"masked,omitempty"`
	// ServerReturners are those that the server has, of which the agent need not know.
	ServerReturners []string `json:"server_returners,omitempty"`
}

// Ref names a job.
type Ref struct {
	ID string `json:"id"`
}

// MaxInlineReturn is the largest return that is sent unasked.
const MaxInlineReturn = 128 << 10

// Return is a job's outcome, or if that is large, its size: the server then asks
// for it with Ask.Return, once it has room.
type Return struct {
	ID     string      `json:"id"`
	Return *job.Return `json:"return,omitempty"`
	Size   int         `json:"size,omitempty"`
}

// Offer is the Return of a job whose outcome takes size bytes as JSON. content is needed only if that is small.
func Offer(id string, size int, content json.RawMessage) any {
	if size > MaxInlineReturn {
		return Return{ID: id, Size: size}
	}
	return json.RawMessage(fmt.Appendf(nil, `{"id":%q,"return":%s}`, id, content))
}

// Ask opens a stream. One field is set.
type Ask struct {
	// From the server.
	Return *Ref `json:"return,omitempty"` // a job.Return comes back
	Relay  *Ref `json:"relay,omitempty"`  // the stream speaks package wire, for a play

	// From the agent.
	Profile *Profile   `json:"profile,omitempty"`
	Record  *Record    `json:"record,omitempty"`
	Event   *Event     `json:"event,omitempty"`
	Pillar  *PillarAsk `json:"pillar,omitempty"`  // a dict comes back
	File    *FileAsk   `json:"file,omitempty"`    // its content comes back
	Modules *FileAsk   `json:"modules,omitempty"` // a list of Module comes back
	Listing *FileAsk   `json:"listing,omitempty"` // a list of wire.File comes back
	Index   *IndexAsk  `json:"index,omitempty"`
	Bundle  *BundleAsk `json:"bundle,omitempty"`
	Digest  *FileAsk   `json:"digest,omitempty"` // an Indexed comes back, with both its hash and its time
	// Environments asks for the names of those of file_roots.
	Environments bool `json:"environments,omitempty"`
}

// Event is one that an agent raises.
type Event struct {
	Tag  string      `json:"tag"`
	Data *value.Dict `json:"data"`
}

// Record is work that was started on the host itself, for the job history.
type Record struct {
	job.Work
	Return job.Return `json:"return"`
	// ID, if set, lets the server know a repeat.
	ID string `json:"id,omitempty"`
	// Schedule names the entry that started the work.
	Schedule string      `json:"schedule,omitempty"`
	Metadata *value.Dict `json:"metadata,omitempty"`
	NoLog    bool        `json:"no_log,omitempty"`
}

// PillarAsk asks for the agent's own pillar.
type PillarAsk struct {
	Env string `json:"env,omitempty"`
	// Refresh makes it the pillar that targets are matched against.
	Refresh bool `json:"refresh,omitempty"`
	// Grains are sent to a controller, which has none stored. A server does not look at them.
	Grains *value.Dict `json:"grains,omitempty"`
	// Escaped asks for it as value.Escape has it.
	Escaped bool `json:"escaped,omitempty"`
}

// Answer writes a pillar as it was asked for.
func (a *PillarAsk) Answer(w io.Writer, pillar *value.Dict) error {
	if a.Escaped {
		return json.NewEncoder(w).Encode(value.Escape(pillar))
	}
	return json.NewEncoder(w).Encode(pillar)
}

// FileAsk names a file of file_roots, or only an environment.
type FileAsk struct {
	Env  string `json:"env,omitempty"`
	Path string `json:"path,omitempty"`
}

// ModulesDir is the folder of file_roots that holds the user's own modules.
const ModulesDir = "_modules"

// Module is a file in ModulesDir.
type Module struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

// MaxDepth bounds the nesting of what an agent sends. It is less than
// value.MaxDepth, so that one host's data cannot make a list of many unreadable.
const MaxDepth = 150

// TooDeep reports whether v is nested more than MaxDepth deep.
func TooDeep(v any) bool { return deeperThan(v, MaxDepth) }

func deeperThan(v any, limit int) bool {
	switch v := v.(type) {
	case *value.Dict:
		for _, item := range v.All() {
			if limit == 0 || deeperThan(item, limit-1) {
				return true
			}
		}
	case *value.List:
		for _, item := range v.Items {
			if limit == 0 || deeperThan(item, limit-1) {
				return true
			}
		}
	}
	return false
}
