// Package transport is the seam between running a task and reaching a host.
// The ways of reaching one live in the folders below.
package transport

import (
	"context"
	"time"

	"example.com/drover/internal/protocol/wire"
)

// The values of Endpoint.Connection.
const (
	Local = "local"
	SSH   = "ssh"
	Agent = "drover" // through a server; Endpoint.Address is the agent's id
)

// DefaultTimeout stands in for an Endpoint.Timeout of 0.
const DefaultTimeout = 10 * time.Second

// Endpoint says how to reach a host. Equal endpoints of one host share a connection.
type Endpoint struct {
	Connection string
	Address    string
	// Name is the host's in the inventory. It is set for an agent, whose Address is its id.
	Name     string
	Port     int    // 0 leaves it to ssh_config
	User     string // so does ""
	Password string
	KeyFile  string
	// SSHArgs are options as the ssh command takes them.
	SSHArgs string
	// SSHClient is "auto", "builtin" or "system"; SSHExecutable is the system's.
	SSHClient, SSHExecutable string
	HostKeys                 HostKeyPolicy
	// NoTerminal runs raw and script without a terminal, unless become needs one.
	NoTerminal bool
	Timeout    time.Duration // for connecting
	Retries    int           // further attempts to connect
	Shell      string        // a POSIX shell on the host
	HelperDir  string        // where the host should prefer to keep the helper
	// WorkDir is the folder in which local calls run; "" is the current one.
	WorkDir string
}

// HostKeyPolicy says what to do with a host key that is not on record.
type HostKeyPolicy string

// The policies are named as OpenSSH's StrictHostKeyChecking names them.
const (
	// HostKeysConfigured leaves it to ssh_config, which by default asks.
	HostKeysConfigured HostKeyPolicy = ""
	HostKeysAcceptNew  HostKeyPolicy = "accept-new"
	HostKeysUnchecked  HostKeyPolicy = "no"
)

// Conn is an open connection to one host.
type Conn interface {
	wire.Handler
	// Alive reports whether the connection was whole when last heard from.
	Alive() bool
	// Close ends the connection, and with it every call but async jobs.
	Close() error
}

// Resetter is a Conn whose login may outlive it.
type Resetter interface {
	// Reset is called after Close, and makes the next connection a new login.
	Reset()
}

// Dialer opens connections. It is safe for concurrent use.
type Dialer interface {
	// Dial connects to a host. ctx bounds only the connecting. Nothing has run
	// on the host if it fails.
	Dial(ctx context.Context, endpoint Endpoint) (Conn, error)
	// Close releases what connections shared, once they are closed.
	Close() error
}

// Prompter asks the operator a question, one at a time.
type Prompter interface {
	// Ask returns the line typed. If secret is set, it is not shown.
	Ask(ctx context.Context, question string, secret bool) (string, error)
}
