package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/git"
	"example.com/drover/internal/sys/process"
)

// checkout is one run of the module.
type checkout struct {
	*gitArgs
	call    *module.Call
	program []string
	env     process.Environment
	// dir is where git runs: dest, once that is a repository.
	dir    string
	result gitResult
	// advertised caches what the remote says of version.
	advertised map[string]string
}

func newCheckout(call *module.Call, args *gitArgs) (*checkout, error) {
	path, err := call.FindTool(args.Executable)
	if err != nil {
		return nil, err
	}
	c := &checkout{gitArgs: args, call: call, program: []string{path}, env: call.Env.With("LC_ALL=C", "LANGUAGE=C", "GIT_TERMINAL_PROMPT=0")}
	if args.Umask != nil {
		mask, isNumber := args.Umask.(int64) // YAML has read 077 as octal already
		if !isNumber {
			if mask, err = strconv.ParseInt(fmt.Sprint(args.Umask), 8, 0); err != nil {
				return nil, errors.New("umask must be an octal integer")
			}
		}
		// Calls share a process, so a shell sets the umask for git alone.
		c.program = []string{"/bin/sh", "-c", fmt.Sprintf(`umask %04o && exec "$@"`, mask), "sh", path}
	}
	var options resource.Argv
	inherited, _ := call.Env.Lookup("GIT_SSH_OPTS")
	options.Flag(inherited != "", inherited)
	options.Flag(args.SSHOpts != "", args.SSHOpts)
	options.Flag(args.AcceptHostKey, "-o StrictHostKeyChecking=no")
	options.Flag(args.AcceptNewHostKey, "-o StrictHostKeyChecking=accept-new")
	options.Flag(args.KeyFile != "", "-i", words.Quote(args.KeyFile), "-o IdentitiesOnly=yes")
	if len(options) > 0 {
		command, _ := call.Env.Lookup("GIT_SSH_COMMAND")
		program, _ := call.Env.Lookup("GIT_SSH")
		command = cmp.Or(command, words.Quote(cmp.Or(program, "ssh")))
		c.env = c.env.With("GIT_SSH_COMMAND=" + command + " " + strings.Join(options, " ") + " -o BatchMode=yes")
	}
	return c, nil
}

func (c *checkout) runner() *git.Runner {
	return &git.Runner{Program: c.program, Env: c.env, Dir: c.dir, Address: c.Repo}
}

func (c *checkout) run(ctx context.Context, args ...string) (process.Output, error) {
	return c.runner().Run(ctx, args...)
}

func (c *checkout) git(ctx context.Context, args ...string) (string, error) {
	return c.runner().Output(ctx, args...)
}

func (c *checkout) has(ctx context.Context, ref string) bool { return c.runner().Has(ctx, ref) }
