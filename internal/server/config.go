package server

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strconv"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/salt/engine"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/salt/pillar"
	"example.com/drover/internal/salt/returner"
	"example.com/drover/internal/salt/roots"
	"example.com/drover/internal/salt/sls"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/audit"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/signin"
	"example.com/drover/internal/server/store"
)

// Settings are the keys of a server's configuration file.
type Settings struct {
	Interface     string      `arg:"interface" doc:"The address to listen on for agents. The default is all."`
	Port          int         `arg:"publish_port" doc:"The port for agents. The default is 4555."`
	Advertise     []string    `arg:"advertise" doc:"The addresses that join tokens give agents. The default is this machine's name and addresses."`
	API           string      `arg:"api" doc:"HOST:PORT of the HTTPS API. Without it there is only the local socket."`
	APIRate       int         `arg:"api_rate" default:"200" doc:"How many requests one user may make in a second, after ten times as many at once."`
	Web           *value.Dict `arg:"rest_cherrypy" doc:"A second address of the API and the console, with a certificate of your own: see docs/server/users.md."`
	SaltClients   []string    `arg:"netapi_enable_clients" doc:"The clients that salt-api's routes take. The default is all."`
	ExternalAuth  *value.Dict `arg:"external_auth" doc:"Who may sign in, and their permissions: see docs/server/users.md."`
	PublisherACL  *value.Dict `arg:"publisher_acl" doc:"The permissions of this machine's users, at the socket."`
	PermissiveACL bool        `arg:"permissive_acl" doc:"Give the permissions of the user * to those who are named, too."`
	TokenExpire   float64     `arg:"token_expire" default:"43200" doc:"Seconds for which a login lasts."`
	TokenRecheck  float64     `arg:"token_recheck" default:"60" doc:"Seconds between checks of a signed-in user's account in LDAP or PAM: 1 to 600."`
	LongerTokens  any         `arg:"token_expire_user_override" doc:"Who may ask for a longer one: true, or a list of users for each backend."`
	Cluster       string      `arg:"cluster" doc:"HOST:PORT by which the other servers of a cluster reach this one. The next port is used too."`
	Syndics       []string    `arg:"syndics" doc:"The ids of the servers that may bring their agents to this one."`
	OrderMasters  bool        `arg:"order_masters" doc:"Has no effect: list them under syndics."`
	SyndicMaster  []string    `arg:"syndic_master" doc:"Addresses of a higher server, which may then target this one's agents."`
	SyndicPort    int         `arg:"syndic_master_port" default:"4555" doc:"The port of such an address that has none."`
	SyndicPin     string      `arg:"syndic_finger" doc:"That server's pin, which drover keys pin shows there."`
	TrustFirst    bool        `arg:"trust_first_server" doc:"Without that pin, pin whichever higher server answers first. Only for a network that you trust."`
	ID            string      `arg:"id" doc:"The name by which that server knows this one. The default is the machine's."`
	Reactor       []any       `arg:"reactor" doc:"A list of event tags, as globs, each with the files that say what to do."`
	ReactorBurst  int         `arg:"reactor_burst" default:"2000" doc:"How many events of one host a file reacts to at once. After those, it is two a second."`
	Schedule      *value.Dict `arg:"schedule" doc:"Playbooks of file_roots to run by the clock."`
	PlayUser      string      `arg:"play_user" default:"nobody" doc:"The user that evaluates the server's own playbooks, if the server is root."`
	AutoAccept    bool        `arg:"auto_accept" doc:"Accept every new key. For labs only."`
	Nodegroups    *value.Dict `arg:"nodegroups" doc:"Named compound targets."`
	RangeServer   string      `arg:"range_server" doc:"HOST:PORT of the server that range targets ask."`
	FileRoots     *value.Dict `arg:"file_roots" doc:"Folders by environment, from which agents get files and modules."`
	PillarRoots   *value.Dict `arg:"pillar_roots" doc:"Folders by environment, from which pillar is rendered."`
	conf.States
	GPGKeyDir      string      `arg:"gpg_keydir" doc:"The home of gpg, for the renderer of that name. The default is gpgkeys beside this file."`
	PillarByGrains bool        `arg:"pillar_by_grains" doc:"Let top.sls choose by grains, which a host can forge."`
	Inventory      []string    `arg:"inventory" doc:"Inventory sources whose variables become each host's pillar."`
	KeepSeconds    int64       `arg:"keep_jobs_seconds" default:"604800" doc:"How long jobs and events are kept; 0 is no limit."`
	KeepHours      *float64    `arg:"keep_jobs" doc:"The same in hours, as earlier releases of Salt had it."`
	KeepBytes      int64       `arg:"keep_jobs_bytes" default:"4294967296" doc:"How much of them is kept."`
	KeepAudit      int64       `arg:"keep_audit_seconds" default:"31536000" doc:"How long the audit trail is kept; 0 is no limit."`
	Timeout        float64     `arg:"timeout" default:"5" doc:"Seconds after which a silent host is asked whether a job still runs."`
	Returners      *value.Dict `arg:"returners" doc:"Where jobs may send their results, by name: see docs/salt/returners-engines-proxies.md."`
	JobCache       []string    `arg:"ext_job_cache" doc:"The returners that get the results of every job."`
	Engines        any         `arg:"engines" doc:"Programs to keep running, which read and send events: see docs/salt/returners-engines-proxies.md."`
	LogLevel       string      `arg:"log_level" default:"info" doc:"debug, info, warning or error."`
	LogFormat      string      `arg:"log_format" default:"text" choices:"text,json" doc:"A line of key=value for each message, or one of JSON."`
}

// Config is all that a server is told.
type Config struct {
	Settings
	Dir string
	// File is where the settings were read.
	File string
	// Join is a token with which a new server joins a cluster.
	Join string
	// Listen is HOST:PORT for agents.
	Listen       string
	Files, Roots roots.Roots // FileRoots and PillarRoots
	Log          *slog.Logger

	raw     *value.Dict
	sinks   map[string]returner.Sink
	engines []engine.Engine
	gate    *signin.Gate
	policy  *access.Policy
	logins  httpapi.Logins
	web     *WebSettings
}

var rules = conf.Rules{Refused: map[string]string{
	"open_mode":               "auto_accept: true accepts every new key, and still refuses a second key for a known id",
	"autosign_file":           "use join tokens, from `drover keys token`",
	"master_job_cache":        "jobs are kept in the server's folder; ext_job_cache copies every result to a returner",
	"ext_pillar":              "give an inventory program under `inventory`",
	"gitfs_remotes":           "check the repository out into file_roots",
	"peer":                    "agents cannot start jobs",
	"peer_run":                "agents cannot start runners",
	"publisher_acl_blacklist": "publisher_acl lists all that is allowed",
	"eauth_acl_module":        "list the permissions under external_auth",
	"rest_tornado":            "put its settings under rest_cherrypy",
	"include":                 "put every setting in one file",
}}

// NewConfig takes settings that stand for the file from.
func NewConfig(dir string, raw *value.Dict, from string, log *slog.Logger) (*Config, error) {
	sinks, raw, err := readReturners(raw, from)
	if err != nil {
		return nil, err
	}
	gate, raw, err := signin.Configure(raw, from, log)
	if err != nil {
		return nil, err
	}
	settings, err := conf.Decode[Settings](raw, rules, log)
	if err != nil {
		return nil, err
	}
	c := &Config{Settings: *settings, Dir: dir, File: from, Listen: net.JoinHostPort(settings.Interface, link.DefaultPort), Log: log}
	c.raw, c.sinks, c.gate = raw, sinks, gate
	if err := cmp.Or(c.checkJobCache(raw), c.readAccess(raw)); err != nil {
		return nil, err
	}
	c.engines, err = engine.Configure(raw, from)
	if err != nil {
		return nil, err
	}
	if raw.Has("publish_port") {
		c.Listen = net.JoinHostPort(c.Interface, strconv.Itoa(c.Port))
	}
	if c.KeepHours != nil && !raw.Has("keep_jobs_seconds") {
		c.KeepSeconds = int64(*c.KeepHours * 3600)
	}
	const leastKept = 1 << 20
	if c.KeepSeconds < 0 || c.KeepAudit < 0 || c.KeepBytes < leastKept || !(c.Timeout > 0) {
		const format = "%s: keep_jobs_seconds and keep_audit_seconds cannot be negative, keep_jobs_bytes must be at least %d, and timeout more than 0"
		return nil, fmt.Errorf(format, from, leastKept)
	}
	for i, source := range c.Inventory {
		c.Inventory[i] = conf.Beside(from, source)
	}
	c.Files, err = conf.Roots(raw, "file_roots", from)
	if err != nil {
		return nil, err
	}
	c.Roots, err = conf.Roots(raw, "pillar_roots", from)
	return c, err
}

func (c *Config) retention() store.Retention {
	return store.Retention{
		Age: job.Seconds(c.KeepSeconds).Duration(), Bytes: c.KeepBytes,
		AuditAge: job.Seconds(c.KeepAudit).Duration(), AuditRecords: audit.RecordsPerSubject,
	}
}

func (c *Config) matchOptions() match.Options {
	return match.Options{Nodegroups: cmp.Or(c.Nodegroups, value.NewDict(0)), Range: match.RangeServer(c.RangeServer)}
}

// pillarCompiler also returns the inventory that the compiler takes variables from, or nil.
func (c *Config) pillarCompiler(ctx context.Context) (*pillar.Compiler, *inventory.Inventory, error) {
	compiler := &pillar.Compiler{
		Roots: c.Roots, Settings: c.raw, Match: c.matchOptions(), TargetByGrains: c.PillarByGrains,
		GPGKeyDir: sls.KeyDir(c.raw, filepath.Dir(c.File)), Functions: builtin.Shared(), Log: c.Log,
	}
	if len(c.Inventory) == 0 {
		return compiler, nil, nil
	}
	settings := config.Defaults()
	settings.AnyUnparsedIsFailed = true // a host that lacks its pillar is worse than a server that says why
	listed, err := inventory.Load(ctx, c.Inventory, inventory.Options{
		Files: loader.NewLoader(nil, nil), Config: settings, Warn: func(text string) { c.Log.Warn("inventory: " + text) },
	})
	if err != nil {
		return nil, nil, err
	}
	compiler.Inventory = listed
	return compiler, listed, nil
}
