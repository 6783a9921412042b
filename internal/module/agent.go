package module

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"syscall"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
)

// ErrNoAgent is the error of a function that was reached over SSH, or as
// another user, and needs what only an Agent has.
var ErrNoAgent = errors.New("this function needs the host's agent: reach the host through the server, without become")

// LevelCritical is the highest of Salt's log levels.
const LevelCritical = slog.LevelError + 4

// LogLevels are those at which Salt's functions log.* write.
var LogLevels = map[string]slog.Level{
	"log.debug": slog.LevelDebug, "log.info": slog.LevelInfo, "log.warning": slog.LevelWarn,
	"log.error": slog.LevelError, "log.exception": slog.LevelError, "log.critical": LevelCritical,
}

// Agent is what a host that has joined a server offers to functions. The dicts
// that it returns are shared: do not change them. An empty env is the agent's own.
type Agent interface {
	// Config is the agent's configuration file, with its id.
	Config() *value.Dict
	// Logger is where the operator's own messages go.
	Logger() *slog.Logger

	// Grains are the collected grains, overridden by the static ones and by those that were set.
	Grains() *value.Dict
	// SetGrains stores some grains permanently, deletes others, and tells the server.
	SetGrains(ctx context.Context, set *value.Dict, drop ...string) error
	// RefreshGrains collects the grains again, and tells the server.
	RefreshGrains(ctx context.Context) error

	// Pillar is the pillar as of the last refresh.
	Pillar(ctx context.Context) (*value.Dict, error)
	// RenderPillar renders the pillar anew, and leaves Pillar as it is.
	RenderPillar(ctx context.Context, env string) (*value.Dict, error)
	RefreshPillar(ctx context.Context) error

	// Roots returns a new view of file_roots.
	Roots() Roots

	// Modules names the user's own modules that the agent has.
	Modules() []string
	// SyncModules fetches them, and names those that changed.
	SyncModules(ctx context.Context, env string) ([]string, error)
	// RefreshModules looks at the folder that holds them again.
	RefreshModules() error

	// SendEvent returns once the server has stored the event, or the daemon has kept it for later.
	SendEvent(ctx context.Context, tag string, data *value.Dict) error

	// Jobs describes the jobs that are running, as saltutil.running shows them.
	// It leaves out the one that ctx belongs to.
	Jobs(ctx context.Context) []*value.Dict
	// StopJob ends a job with all its processes, and reports whether it was running.
	StopJob(id string, signal syscall.Signal) bool
}

// Preparer is an Agent that must be prepared before each run of states.
type Preparer interface {
	// Prepare returns the host as one run sees it: with one view of file_roots, and the
	// server's settings for states. It also returns the user's own modules, as functions.
	Prepare(ctx context.Context, request *StateRequest) (Agent, []*Module, error)
}

// OwnAgent returns the agent itself, where Agent may be only one run's view of it.
func (c *Call) OwnAgent() Agent {
	agent := c.Agent
	for {
		view, isView := agent.(interface{ Unwrap() Agent })
		if !isView {
			return agent
		}
		agent = view.Unwrap()
	}
}

// Roots is a view of file_roots. It may remember what it has read, so it should last for one call or one run of
// states. It is safe for concurrent use. An empty env is the agent's own.
type Roots interface {
	// Environments names them all, base first.
	Environments(ctx context.Context) ([]string, error)
	// Open reads a file. A missing one is fs.ErrNotExist.
	Open(ctx context.Context, env, path string) (io.ReadCloser, error)
	// List describes all that is below a folder, at any depth, sorted by name. Names begin at the top of the
	// roots. A link has its Target, and also the size and mode of a file that it leads to. One that leads to a
	// folder is a Folder with a Target, and what is below it is listed too. A missing folder is empty.
	List(ctx context.Context, env, dir string) ([]wire.File, error)
}
