package job

import (
	"encoding/json"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

func TestTheHaltsThatTheReleaseStoredAreRead(t *testing.T) {
	for text, want := range map[string]Halt{
		"":                                      {},
		"stopped by killed by":                  {Stopped, "killed by"},
		"killed by ann":                         {Killed, "ann"},
		"failhard, after web1":                  {FailedHard, "web1"},
		"the server was restored from a backup": {Cause: Restored},
		"the server was restarted":              {Cause: Restarted},
		"its client was lost":                   {Cause: ClientLost},
		"the client has reported":               {Cause: Reported},
	} {
		var update Update
		stored := `{"halted": "` + text + `", "returns": [{"code": "halted", "message": "not started: ` + text + `"}]}`
		if err := json.Unmarshal([]byte(stored), &update); err != nil {
			t.Fatal(err)
		}
		update.Upgrade()
		if update.Halt != want || update.Returns[0].Halt != want {
			t.Errorf("%q gave %#v and %#v", text, update.Halt, update.Returns[0].Halt)
		}
	}
}

func TestAJobIsJudgedAsATaskIs(t *testing.T) {
	for want, results := range map[event.Outcome][]*value.Dict{
		event.Failed:  {value.DictOf("rc", 1), value.DictOf("rc", "broken"), value.DictOf("rc", 1, "return", ""), value.DictOf("failed", true, "rc", 0)},
		event.OK:      {value.DictOf("rc", 0), value.DictOf("failed", false, "rc", 1)},
		event.Skipped: {value.DictOf("skipped", true, "changed", true)},
		event.Changed: {value.DictOf("changed", true)},
	} {
		for _, result := range results {
			if asJob, asTask := Judge([]*value.Dict{result}), event.Judge(result); asJob != want || asTask != want {
				t.Errorf("%s is %s in a job and %s in a task, not %s", value.Repr(result), asJob, asTask, want)
			}
		}
	}
}
