package managed

import (
	"errors"
	"os"
	"os/exec"
	"testing"
)

func TestAProgramCanRunOnceItIsClosed(t *testing.T) {
	out, err := os.OpenFile(t.TempDir()+"/program", os.O_WRONLY|os.O_CREATE, 0o700)
	if err != nil {
		t.Fatal(err)
	}
	_, err = out.WriteString("#!/bin/sh\n")
	holder := exec.Command("sleep", "0.05")
	holder.ExtraFiles = []*os.File{out}
	if err := errors.Join(err, holder.Start(), closeDraft(out), exec.Command(out.Name()).Run(), holder.Wait()); err != nil {
		t.Error(err)
	}
}
