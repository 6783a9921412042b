package workspace

import (
	"testing"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
)

func TestTheParserKnowsEveryModuleThatTakesACommandLine(t *testing.T) {
	for _, m := range Builtin().Modules.All() {
		task, err := playbook.NewTask(playbook.Frame{}, m.Name, "make CC=gcc", value.Position{})
		if err != nil {
			t.Fatal(err)
		}
		args, _ := task.Args(m.Name)
		if args.Has("CC") == m.FreeForm {
			t.Errorf("%s has FreeForm %v, and its text is read as %s", m.Name, m.FreeForm, value.Repr(args))
		}
	}
}
