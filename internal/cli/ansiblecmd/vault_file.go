package ansiblecmd

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"

	"example.com/drover/internal/cli/app"
)

// convert rewrites files. It changes none until all have been converted, so a
// wrong password for one does not leave a set half done.
func (v *vaultTool) convert(ctx context.Context, files []string, mode fs.FileMode, what string, convert converter) error {
	if len(files) == 0 {
		files = []string{app.StandardStream}
	}
	if v.output != "" && len(files) > 1 {
		return v.BadOptions("At most one input file may be used with the --output option")
	}
	contents := make([][]byte, len(files))
	for i, file := range files {
		var err error
		contents[i], err = v.converted(file, convert)
		if err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for i, file := range files {
		if err := v.Save(cmp.Or(v.output, file), contents[i], mode); err != nil {
			return err
		}
	}
	if v.Console.IsTerminal() {
		v.Console.Note(what + " successful")
	}
	return nil
}

func (v *vaultTool) converted(file string, convert converter) ([]byte, error) {
	content, err := v.Read(file)
	if err != nil {
		return nil, err
	}
	content, err = convert(content)
	if err != nil && file != app.StandardStream {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return content, err
}
