package file

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"strings"

	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/file/managed"
)

type tempfileArgs struct {
	State  string `arg:"state" choices:"file,directory" default:"file" doc:"What to create."`
	Path   string `arg:"path,path" doc:"The folder to create it in; by default the system's."`
	Prefix string `arg:"prefix" default:"ansible." doc:"How its name begins."`
	Suffix string `arg:"suffix" doc:"How its name ends."`
}

type tempfileResult struct {
	module.Result
	Path string `json:"path"`
	*fileargs.Info
}

func runTempfile(_ context.Context, call *module.Call, args *tempfileArgs) (*tempfileResult, error) {
	folder := args.Path
	if folder == "" {
		folder = temporaryFolder(call)
	}
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	path := file.Join(folder, args.Prefix+strings.ToLower(rand.Text()[:8])+args.Suffix)
	if err := managed.CreatePrivate(path, args.State == "directory"); err != nil {
		return nil, err
	}
	return &tempfileResult{module.Result{Changed: true}, path, fileargs.Describe(path)}, nil
}

func temporaryFolder(call *module.Call) string {
	for _, name := range []string{"TMPDIR", "TEMP", "TMP"} {
		if folder, _ := call.Env.Lookup(name); managed.Peek(folder, true).IsFolder() {
			return folder
		}
	}
	return "/tmp"
}
