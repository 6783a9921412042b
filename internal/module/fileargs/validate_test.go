package fileargs

import (
	"errors"
	"os"
	"strings"
	"testing"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/process"
)

func TestAPathIsOneWordAndNoOptionToAValidator(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("-v x", 0o755); err != nil {
		t.Fatal(err)
	}
	call := &module.Call{Env: process.Inherit(nil)}
	for _, content := range []string{"new", "refused"} {
		file := &managed.File{Path: "-v x/f", Content: strings.NewReader(content), Validate: Validator(call, "grep -q new %s")}
		err := Attributes{}.For(call).Write(t.Context(), file)
		if _, refused := errors.AsType[*InvalidError](err); refused != (content == "refused") {
			t.Errorf("%s: got %v", content, err)
		}
		if got, _ := os.ReadFile(file.Path); string(got) != "new" {
			t.Errorf("%s: the file holds %q", content, got)
		}
	}
}
