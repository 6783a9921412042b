//go:build lab

package faults

import (
	"testing"

	"example.com/drover/internal/protocol/event"
)

func (l *agentLane) mustRunEverywhere(id string) {
	l.Helper()
	l.settle()
	j, request := l.newJob(id, false)
	request.Timeout = 3600
	l.runJob(j, request)
	for _, name := range agentHosts {
		if told := on(name, j.told); len(told) != 1 || told[0].outcome != event.Changed {
			l.Errorf("%s on %s: %+v", id, name, told)
		}
	}
}

// A job is how an operator would make room.
func TestAnAgentStartsAndWorksOnAFullDisk(t *testing.T) {
	t.Parallel()
	l := newAgentLane(t, 0)
	l.mustRunEverywhere("before")
	a := l.agents["a"]
	a.kill()
	a.disk.fill(t, 0)
	a.startAndSee("msg=connected")
	l.mustRunEverywhere("after")
	l.report(l.checkHistory())
}

func TestAServerThatStartsOnAFullDiskWaitsForRoom(t *testing.T) {
	t.Parallel()
	l := newAgentLane(t, 0)
	l.mustRunEverywhere("before")
	l.server.kill()
	l.server.disk.fill(t, 0)
	l.server.startAndSee(serverIsFull)
	l.server.disk.free(t)
	l.mustRunEverywhere("after")
	l.report(l.checkHistory())
}
