package taskexec

import (
	"slices"
	"strings"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/lang/value"
)

var (
	// readers only look at a host. A resumed run must see it as it is now, so they always run.
	readers = strings.Fields("find getent package_facts ping service_facts setup stat wait_for_connection")
	// ensurers look at a host or keep something on it as it should be, unless their state is in `replacing`.
	ensurers = strings.Fields(`authorized_key blockinfile copy cron file group ini_file lineinfile mount service slurp sysctl
		systemd_service sysvinit template uri user wait_for`)
	replacing = []string{"absent", "touch", "remounted"}
	// commands do what they are told, however often.
	commands = strings.Fields("command raw script shell")
	services = strings.Fields("service systemd_service sysvinit")
)

// onlyReads reports whether a call leaves its host as it is.
func (c *call) onlyReads() bool {
	if c.found.Builtin == nil {
		return strings.HasSuffix(c.request.Module, "_facts") || strings.HasSuffix(c.request.Module, "_info")
	}
	return slices.Contains(readers, c.found.Builtin.Name)
}

// effect says what repeating a call would do.
func (c *call) effect() resume.Effect {
	args := c.request.Args
	if c.found.Builtin == nil || c.request.Call.Async != nil {
		return resume.Command
	}
	switch name := c.found.Builtin.Name; {
	case slices.Contains(commands, name):
		isGuarded := name != "raw" && (value.Truthy(args.Get("creates")) || value.Truthy(args.Get("removes")))
		if neverChanges(c.Task) {
			return resume.Ensure
		}
		if isGuarded {
			return resume.Idempotent
		}
		return resume.Command
	case name == "uri" && !slices.Contains([]string{"", "GET", "HEAD", "OPTIONS"}, strings.ToUpper(args.Text("method"))):
		return resume.Command
	case name == "reboot" || strings.Contains(name, "."): // Salt's functions act without looking first
		return resume.Command
	case slices.Contains(services, name) && slices.Contains([]string{"restarted", "reloaded"}, args.Text("state")):
		return resume.Restart
	case slices.Contains(ensurers, name) && !slices.Contains(replacing, args.Text("state")):
		return resume.Ensure
	}
	return resume.Idempotent
}

// subject identifies what a call acts on, or is "".
func (c *call) subject() resume.Digest {
	if c.found.Builtin == nil {
		return ""
	}
	for _, name := range []string{"path", "dest", "name"} {
		if text := c.request.Args.Text(name); text != "" {
			return resume.Identify(c.request.Worker.Name, strings.TrimSuffix(strings.TrimSuffix(text, "/"), ".service"))
		}
	}
	return ""
}

func neverChanges(task *playbook.Task) bool {
	return slices.ContainsFunc(task.ChangedWhen, func(c playbook.Condition) bool { return c.Value == false })
}

// MayBeCommand reports whether some call of a module is not idempotent.
func (c *Catalogue) MayBeCommand(module string) bool {
	return c.Modules.Find(module) == nil || strings.Contains(module, ".") || slices.Contains(slices.Concat(commands, services, []string{"reboot", "uri"}), module)
}
