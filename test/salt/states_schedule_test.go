package salt

import (
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/server/servertest"
)

func TestScheduleStates(t *testing.T) {
	f := oneHost(t, "", "")
	apply := func(want, state string, pairs ...any) {
		t.Helper()
		request := servertest.Request("web1", "state.single", "schedule."+state, "tick")
		request.Calls[0].Kwargs = value.DictOf(pairs...)
		returned := f.Run(request)["web1"]
		if got, _ := returned.Answer(0); !strings.Contains(value.Str(got), want) {
			t.Errorf("schedule.%s: got %s, want %s", state, value.Str(got), want)
		}
	}
	apply("would be added", "present", "function", "test.ping", "days", int64(1), "test", true)
	apply("Adding new job", "present", "function", "test.ping", "days", int64(1))
	apply("in correct state", "present", "function", "test.ping", "days", int64(1), "order", int64(1))
	apply("Modifying job", "present", "function", "test.ping", "days", int64(2))
	apply("Disabled job", "disabled")
	apply("already disabled", "disabled")
	apply("Enabled job", "enabled")
	apply("Removed job", "absent")
	apply("not present", "absent")
}

func TestScheduleStatesUnderSaltCall(t *testing.T) {
	f := oneHost(t, "", "")
	f.Await("the socket is there", func() bool { return f.run("salt-call", "schedule.list").Exit == 0 })
	apply := func(want, words string) {
		t.Helper()
		f.onHost(want, append([]string{"--out=json", "state.single"}, strings.Fields(words)...)...)
	}
	const present = "schedule.present tick function=test.echo job_args=[1] days=1"
	apply(`"result": null`, present+" test=True")
	apply(`"tick": "added"`, present)
	f.onHost("test.echo", "schedule.list")
	apply("in correct state", present)
	apply(`"result": false`, "schedule.present tick function=test.ping days=soon")
	apply("Disabled job", "schedule.disabled tick")
	apply("Removed job", "schedule.absent tick")
	apply("not present", "schedule.absent tick")
}
