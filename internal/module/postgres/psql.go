package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/sys/process"
)

// target is what every state is given: the name of its object, and how to reach the server.
type target struct {
	Name          string `arg:"name,required" doc:"The object's name."`
	User          string `arg:"user" doc:"Who runs psql; postgres, unless the server is reached over the network."`
	MaintenanceDB string `arg:"maintenance_db" doc:"The database to connect to; the setting postgres.maintenance_db, or postgres."`
	DBUser        string `arg:"db_user" doc:"The role to log in as; the setting postgres.user."`
	DBPassword    string `arg:"db_password,secret" doc:"Its password; the setting postgres.pass."`
	DBHost        string `arg:"db_host" doc:"The server, or the folder of its socket; the setting postgres.host."`
	DBPort        string `arg:"db_port" doc:"Its port; the setting postgres.port."`
}

var errNoClient = errors.New("psql is not installed: install PostgreSQL's client, or name its folder in the setting postgres.bins_dir")

// client runs psql. SQL goes to its input, since other users can read a program's arguments.
type client struct {
	call    *module.Call
	command process.Command
}

func (t *target) connect(ctx context.Context, call *module.Call) (*client, error) {
	settings := map[string]string{}
	for _, name := range []string{"bins_dir", "host", "port", "user", "pass", "maintenance_db"} {
		v, err := call.Value(ctx, "config.option", []any{"postgres." + name}, nil)
		if err != nil {
			return nil, err
		}
		if value.Truthy(v) {
			settings[name] = value.Str(v)
		}
	}
	path, err := call.Env.LookPath("psql", cmp.Or(settings["bins_dir"], "/usr/bin"))
	if err != nil {
		return nil, errNoClient
	}
	host := cmp.Or(t.DBHost, settings["host"])
	command := process.Command{
		Path: path, Dir: "/",
		Argv: []string{"psql", "--no-psqlrc", "--no-password", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"},
		Env:  process.Environment{"PATH=/usr/local/bin:/usr/bin:/bin", "PGCLIENTENCODING=UTF8"},
	}
	for name, text := range map[string]string{
		"PGHOST": host, "PGPORT": cmp.Or(t.DBPort, settings["port"]),
		"PGUSER": cmp.Or(t.DBUser, settings["user"]), "PGPASSWORD": cmp.Or(t.DBPassword, settings["pass"]),
		"PGDATABASE": cmp.Or(t.MaintenanceDB, settings["maintenance_db"], "postgres"),
	} {
		if text != "" {
			command.Env = command.Env.With(name + "=" + text)
		}
	}
	runAs := t.User
	if host == "" || strings.HasPrefix(host, "/") {
		runAs = cmp.Or(runAs, "postgres")
	}
	if runAs != "" {
		command.User, err = credential(runAs)
	}
	return &client{call, command}, err
}

// credential is nil for the user that this process is.
func credential(name string) (*syscall.Credential, error) {
	user := passwd.UserByName(name)
	if user == nil {
		return nil, fmt.Errorf("User '%s' is not available", name)
	}
	if user.UID == os.Geteuid() {
		return nil, nil
	}
	ids := &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(user.GID)}
	for _, gid := range passwd.LocalGroupIDs(name) {
		ids.Groups = append(ids.Groups, uint32(gid))
	}
	return ids, nil
}

func (c *client) run(ctx context.Context, statements ...string) (string, error) {
	command := c.command
	command.Stdin = strings.NewReader(strings.Join(statements, ";\n") + ";\n")
	output, err := process.Run(ctx, command)
	if err == nil && output.ExitCode != 0 {
		err = fmt.Errorf("psql failed with exit code %d: %s", output.ExitCode, strings.TrimSpace(output.Stderr))
	}
	return output.Stdout, err
}

// find returns the one row of a query, or nil if it has none.
func find[Row any](ctx context.Context, c *client, query string) (row *Row, err error) {
	text, err := c.run(ctx, "SELECT row_to_json(found) FROM ("+query+") found")
	if err != nil || text == "" {
		return nil, err
	}
	err = json.Unmarshal([]byte(text), &row)
	return row, err
}

// change is what a state has to do, and what it says about it.
type change struct {
	statements    []string
	pending, done string
	// outcome goes under the object's name in `changes`. A dry run gives it only if it is a dict, as in Salt.
	outcome any
}

func (c *client) apply(ctx context.Context, name string, work change) (*module.StateResult, error) {
	_, isDetailed := work.outcome.(*value.Dict)
	if c.call.Check && !isDetailed {
		return module.WouldChange("%s", work.pending), nil
	}
	if !c.call.Check {
		if _, err := c.run(ctx, work.statements...); err != nil {
			return nil, err
		}
	}
	return c.call.Changes(value.DictOf(name, work.outcome), work.done, work.pending), nil
}

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// literal reads the same whatever standard_conforming_strings is.
func literal(text string) string {
	return "E'" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(text) + "'"
}

// clause is empty if its operand is.
func clause(keyword string, quote func(string) string, operand string) string {
	if operand == "" {
		return ""
	}
	return " " + keyword + " " + quote(operand)
}
