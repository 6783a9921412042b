// Package doctor says at which step the way to a host fails, and how to mend it.
// It makes no connection: it reads the errors of the transports that a run uses.
package doctor

import (
	"cmp"
	"errors"
	"slices"

	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
)

// Step is one part of the way to a host. Programs may rely on these strings.
type Step string

// The steps. Connection stands for them all when the error does not tell which failed.
const (
	Settings   Step = "settings"
	Name       Step = "name"
	Port       Step = "port"
	HostKey    Step = "host_key"
	Login      Step = "login"
	Helper     Step = "helper"
	Server     Step = "server"
	Permission Step = "permission"
	AgentKey   Step = "agent_key"
	Agent      Step = "agent"
	Become     Step = "become"
	Connection Step = "connection"
)

// The causes that neither a transport.Fault nor a wire.Code gives.
const (
	badSetting   transport.Cause = "bad_setting"
	noServer     transport.Cause = "no_server"
	notSignedIn  transport.Cause = "not_signed_in"
	agentPending transport.Cause = "agent_pending"
	agentUnknown transport.Cause = "agent_unknown"
	agentLost    transport.Cause = "agent_lost"
	becomeBroken transport.Cause = "become_broken"
)

// Finding is how one host stands.
type Finding struct {
	Host string `json:"host"`
	// Outcome is the one that a run would give the host.
	Outcome event.Outcome `json:"outcome"`
	Passed  []Step        `json:"passed"`
	// The rest is empty if all passed.
	Failed Step `json:"failed,omitempty"`
	// AtBastion is set if Passed and Failed are the steps to a bastion.
	AtBastion bool            `json:"at_bastion,omitempty"`
	Cause     transport.Cause `json:"cause,omitempty"`
	Message   string          `json:"message,omitempty"`
	// Advice names no host, so that hosts can share it.
	Advice string `json:"advice,omitempty"`
	// Command is the one to type, if Advice calls for one.
	Command string `json:"command,omitempty"`
}

// probed is a host that has been probed, with all that advice is based on.
type probed struct {
	*taskexec.Probe
	transport.Fault
}

// Diagnose explains a probe. agents are the server's, if it was asked for them.
func Diagnose(probe *taskexec.Probe, agents []api.Host) Finding {
	f := Finding{Host: probe.Result.Host, Outcome: probe.Result.Outcome, Passed: stepsOf(probe)}
	if probe.Err != nil {
		f.explain(probe, agents)
	}
	if probe.Endpoint.HostKeys == transport.HostKeysUnchecked { // what was not checked has not passed
		f.Passed = slices.DeleteFunc(f.Passed, func(step Step) bool { return step == HostKey })
	}
	return f
}

func (f *Finding) explain(probe *taskexec.Probe, agents []api.Host) {
	p := probed{Probe: probe}
	if fault, found := errors.AsType[*transport.Fault](probe.Err); found {
		p.Fault = *fault
	} else {
		p.Cause = causeOf(probe, agents)
	}
	r := remedyFor(p)
	if probe.Answered && r.step != Permission {
		r.step = Become // the same call worked without become
	}
	f.Failed = r.step
	f.AtBastion = p.Bastion
	f.Cause = p.Cause
	f.Message = probe.Err.Error()
	f.Advice, f.Command = r.advice, r.command
	f.Passed = f.Passed[:max(slices.Index(f.Passed, f.Failed), 0)]
}

// stepsOf lists the steps in the order in which they are taken: it is the helper that runs become.
func stepsOf(probe *taskexec.Probe) []Step {
	steps := []Step{Settings}
	switch probe.Endpoint.Connection {
	case transport.SSH:
		steps = append(steps, Name, Port, HostKey, Login, Helper)
	case transport.Agent:
		steps = append(steps, Server, Permission, AgentKey, Agent)
	case transport.Local:
		steps = append(steps, Helper)
	}
	if probe.Become != nil {
		steps = append(steps, Become)
	}
	return steps
}

func causeOf(probe *taskexec.Probe, agents []api.Host) transport.Cause {
	switch api.CodeOf(probe.Err) {
	case "":
	case api.Unauthenticated:
		return notSignedIn
	case api.Forbidden:
		return transport.Cause(wire.Forbidden)
	case api.Unavailable:
		return agentLost
	case api.NotFound:
		if slices.ContainsFunc(agents, func(a api.Host) bool { return a.ID == probe.Endpoint.Address && a.State == api.Pending }) {
			return agentPending
		}
		return agentUnknown
	default:
		return noServer
	}
	switch code := wire.CodeOf(probe.Err); {
	case code == "" && probe.Answered:
		return becomeBroken
	case code != wire.Unreachable:
		return cmp.Or(transport.Cause(code), badSetting)
	case probe.Endpoint.Connection == transport.Agent:
		return agentLost
	case probe.Answered:
		return transport.Unexplained
	}
	return badSetting // all that happens on the network is a Fault
}
