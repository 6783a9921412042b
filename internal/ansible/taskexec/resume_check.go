package taskexec

import (
	"regexp"
	"strings"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// keptFacts are the gathered facts that playbooks both test and change. The others are gathered anew by a
// resumed run: many differ from one moment to the next, and the environment may hold secrets.
var keptFacts = []string{
	"ansible_local", "ansible_hostname", "ansible_nodename", "ansible_fqdn", "ansible_kernel", "ansible_selinux",
	"ansible_distribution_version", "ansible_distribution_major_version", "ansible_distribution_release",
}

// review lets the journal put the first answer of a check in place of the new one, or stop the host.
func (c *call) review(result draft) {
	ticket := c.ticket
	if !c.gathersFacts() {
		ticket.Answered(result.Result, c.acted(result.Result))
		return
	}
	facts, kept := result.Data.Dict("ansible_facts"), value.NewDict(len(keptFacts))
	for _, name := range keptFacts {
		if facts.Has(name) {
			kept.Set(name, facts.Get(name))
		}
	}
	part := *result.Result
	part.Data = value.DictOf("ansible_facts", kept)
	ticket.Answered(&part, false)
	if ticket.Verdict != resume.Replay {
		return
	}
	ticket.Verdict = resume.Run
	if facts != nil {
		for _, name := range keptFacts {
			facts.Delete(name)
		}
		facts.Update(ticket.Data.Dict("ansible_facts"))
	}
}

// guard identifies the call's `creates` and `removes`, or is "".
func (c *call) guard() resume.Digest {
	args := c.request.Args
	if c.found.Builtin == nil || !value.Truthy(args.Get("creates")) && !value.Truthy(args.Get("removes")) {
		return ""
	}
	return resume.Identify(c.request.Worker.Name, args.Get("creates"), args.Get("removes"), args.Get("chdir"))
}

// guardMessage matches what modules say when `creates` or `removes` skips them.
var guardMessage = regexp.MustCompile(`^skipped, since |^(Did|Would) not run command since |, matching (creates|removes) option$`)

// overrideGuard makes a call again without the `creates` or `removes` that skipped it, if the journal says so.
func (c *call) overrideGuard(result draft) {
	if c.ticket == nil || c.ticket.Verdict != resume.Run || c.guard() == "" {
		return
	}
	isSkipped := guardMessage.MatchString(result.Data.Text("msg")) || guardMessage.MatchString(result.Data.Text("stdout"))
	if isSkipped && c.ticket.Guarded() {
		c.request.Args.Delete("creates")
		c.request.Args.Delete("removes")
		c.attempts(c, result)
	}
}

// Words returns the names that a task may refer to, also in the conditions of its blocks.
func Words(task *playbook.Task) []string {
	texts := []string{value.Repr(task.Source)}
	for _, condition := range task.When {
		texts = append(texts, conditionText(condition))
	}
	return resume.Words(strings.Join(texts, " "))
}

// RefusedWords returns the words in the conditions that made an `assert` or a `fail` fail.
func RefusedWords(task *playbook.Task, result *event.Result) []string {
	var conditions []string
	switch task.ShortModule() {
	case "fail":
		conditions = Flatten(task.Source.Get("when"))
	case "assert":
		for _, part := range result.Parts() {
			conditions = append(conditions, part.Data.Text("assertion"))
		}
	}
	return resume.Words(strings.Join(conditions, " "))
}
