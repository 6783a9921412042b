//go:build lab

package faults

import (
	"flag"
	"testing"
)

var (
	seed     = flag.Uint64("seed", 1, "chooses the faults, their order, their hosts and their moments")
	duration = flag.Duration("duration", 0, "how long faults go on; each kind strikes once in any case")
)

func TestFaults(t *testing.T) {
	t.Parallel()
	t.Log("the seed is", *seed)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("to repeat this schedule: make faults SEED=%d DURATION=%v", *seed, *duration)
		}
	})
	t.Run("agents", func(t *testing.T) {
		t.Parallel()
		l := newAgentLane(t, *duration)
		l.suffer(newSchedule(*seed, agentFaults, agentHosts), *duration, l.jobStream(*seed), l.playStream(l.inventory()))
		l.report(l.checkHistory())
	})
	t.Run("ssh", func(t *testing.T) {
		t.Parallel()
		l, plays := newSSHLane(t)
		l.suffer(newSchedule(*seed, sshFaults, sshHosts), *duration, plays)
		l.report(l.check())
	})
}

// Two agents are killed in the same job, which the server then sends again. One has a ledger from before the job.
func TestTheCheckerFailsWithoutDeduplication(t *testing.T) {
	t.Parallel()
	l := newAgentLane(t, 0)
	intact, broken := l.hosts["a"], l.hosts["b"]
	rollBack := l.copyLedger(broken.name)
	j, request := l.newJob("once", false)
	request.Timeout = 3600 // so that the server does not give up on it
	intact.shut(t, byJob)
	broken.shut(t, byJob)
	t.Cleanup(l.working.Wait)
	l.working.Go(func() { l.runJob(j, request) })
	l.await("the job runs", func() bool { return intact.isHolding(byJob) && broken.isHolding(byJob) })

	restartIntact, restartBroken := l.faults[killAgent](intact), l.faults[killAgent](broken)
	rollBack()
	intact.open(t)
	broken.open(t)
	restartIntact()
	restartBroken()
	l.working.Wait()

	found := l.checkHistory()
	t.Log(found)
	if len(found) != 1 || found[0].broken != atMostOnce || j.runs[broken.name] != 2 {
		t.Errorf("the checker should blame %s alone, for running twice", broken.name)
	}
}
