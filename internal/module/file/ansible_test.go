package file_test

import (
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/file"
	"example.com/drover/internal/module/moduletest/replay"
	"example.com/drover/internal/sys/process"
)

func TestMain(m *testing.M) { replay.Main(m) }

func TestAsAnsible(t *testing.T) {
	modules := module.NewRegistry(file.Modules()...)
	replay.Run(t, "testdata/ansible.jsonl", func(t *testing.T, name string, args *value.Dict, check bool) *value.Dict {
		result, _ := modules.Find(name).Run(t.Context(), &module.Call{Check: check, Diff: true, Env: process.Inherit(nil)}, args)
		return result
	})
}
