package command

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/sys/process"
)

const standardPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// launch says where, as whom and in what environment a command starts.
type launch struct {
	Cwd         string `arg:"cwd,path" doc:"The folder to run in; by default, the user's home."`
	Runas       string `arg:"runas" doc:"The user to run as. Only root can become another."`
	Group       string `arg:"group" doc:"The group to run as."`
	Shell       string `arg:"shell" doc:"The shell to use; by default $SHELL if that is a Bourne shell, else /bin/sh."`
	Env         any    `arg:"env" doc:"Environment variables to add: a dict, or a list of dicts."`
	CleanEnv    bool   `arg:"clean_env" doc:"Inherit no environment variables."`
	PrependPath string `arg:"prepend_path" doc:"Folders to put at the front of PATH."`
	ResetLocale bool   `arg:"reset_system_locale" default:"true" doc:"Run in the C locale."`
	Umask       string `arg:"umask" doc:"The umask, in octal."`
	LogLevel    string `arg:"output_loglevel" doc:"Has no effect: a command's output is never logged."`
	Quiet       bool   `arg:"quiet" doc:"Has no effect, as output_loglevel."`
	UseVT       bool   `arg:"use_vt" doc:"Has no effect: output can always be followed as it comes, and a command gets no terminal."`
	Password    string `arg:"password,secret" doc:"Has no effect: it is for Windows."`
}

func (l *launch) shell(call *module.Call) string {
	own, _ := call.Env.Lookup("SHELL")
	if !slices.Contains([]string{"bash", "dash", "ash", "ksh"}, filepath.Base(own)) {
		own = "/bin/sh"
	}
	return cmp.Or(l.Shell, own)
}

func (l *launch) detach(ctx context.Context, call *module.Call, argv []string) (pid int, err error) {
	command, err := l.command(ctx, call, argv)
	if err != nil {
		return 0, err
	}
	return process.Detach(command)
}

func (l *launch) command(ctx context.Context, call *module.Call, argv []string) (c process.Command, err error) {
	c.Argv = argv
	if l.Umask != "" && len(argv) > 0 {
		mask, err := strconv.ParseUint(l.Umask, 8, 9)
		if err != nil {
			return c, fmt.Errorf("Invalid umask: '%s'. It must be octal, such as 022", l.Umask)
		}
		// The umask belongs to the whole process, which other calls share.
		c.Argv = append([]string{"/bin/sh", "-c", fmt.Sprintf(`umask %03o && exec "$0" "$@"`, mask)}, argv...)
	}
	user, err := l.user()
	if err != nil {
		return c, err
	}
	c.User, err = l.credential(ctx, call, user)
	if err != nil {
		return c, err
	}
	c.Env, err = l.environment(ctx, call, user)
	if err != nil {
		return c, err
	}
	c.Dir, err = l.folder(call, user)
	return c, err
}

// user returns who runas names, or nil if it is not given.
func (l *launch) user() (*passwd.User, error) {
	if l.Runas == "" {
		return nil, nil
	}
	user := passwd.UserByName(l.Runas)
	if user == nil {
		return nil, fmt.Errorf("User '%s' is not available", l.Runas)
	}
	return user, nil
}

// credential returns the user and groups to run as, or nil if they are this process's own.
func (l *launch) credential(ctx context.Context, call *module.Call, user *passwd.User) (*syscall.Credential, error) {
	c := &syscall.Credential{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid()), NoSetGroups: true}
	if user != nil && user.UID != os.Geteuid() {
		c = &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(user.GID)}
	}
	if l.Group != "" {
		group := passwd.GroupByName(l.Group)
		if group == nil {
			return nil, fmt.Errorf("Group '%s' is not available", l.Group)
		}
		c.Gid = uint32(group.GID)
	}
	isOwnUser := c.NoSetGroups
	switch {
	case isOwnUser && int(c.Gid) == os.Getegid():
		return nil, nil
	case os.Geteuid() != 0:
		return nil, fmt.Errorf("only root can run a command as another user or group, and this is uid %d: use become", os.Geteuid())
	case isOwnUser:
		return c, nil
	}
	listed, err := call.RunTool(ctx, "id", "-G", "--", user.Name) // it knows groups from LDAP too
	for word := range strings.FieldsSeq(listed.Stdout) {
		if gid, err := strconv.ParseUint(word, 10, 32); err == nil {
			c.Groups = append(c.Groups, uint32(gid))
		}
	}
	return c, err
}

func (l *launch) environment(ctx context.Context, call *module.Call, user *passwd.User) (process.Environment, error) {
	env := call.Env
	if l.CleanEnv || user != nil { // another user must not see the variables that root inherited
		inherited := os.Environ()
		env = slices.DeleteFunc(append(process.Environment{}, env...), func(entry string) bool { return slices.Contains(inherited, entry) })
	}
	if user != nil {
		login, err := l.loginEnvironment(ctx, call, user)
		if err != nil {
			return nil, err
		}
		env = login.With(env...)
	}
	if l.ResetLocale {
		for category := range strings.FieldsSeq("CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES") {
			env = env.With("LC_" + category + "=C")
		}
		env = env.With("LANGUAGE=C")
	}
	dicts, err := module.Variables(l.Env)
	if err != nil {
		return nil, err
	}
	for _, variables := range dicts {
		for name, v := range variables.Fields() {
			if v == nil {
				v = ""
			}
			env = env.With(name + "=" + value.Str(v))
		}
	}
	if l.PrependPath != "" {
		path, _ := env.Lookup("PATH")
		env = env.With("PATH=" + l.PrependPath + ":" + cmp.Or(path, standardPath))
	}
	return env, nil
}

func (l *launch) folder(call *module.Call, user *passwd.User) (string, error) {
	isFolder := func(path string) bool {
		info, err := os.Stat(path + "/.") // a home that we may not enter is no use
		return err == nil && info.IsDir() && filepath.IsAbs(path)
	}
	home := call.ExpandPath("~")
	if user != nil {
		home = user.Home
	}
	switch {
	case isFolder(l.Cwd):
		return l.Cwd, nil
	case l.Cwd != "":
		return "", fmt.Errorf("Specified cwd '%s' either not absolute or does not exist", l.Cwd)
	case isFolder(home):
		return home, nil
	}
	return "/", nil
}
