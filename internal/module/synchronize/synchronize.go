// Package synchronize makes one folder like another, for synchronize. It follows
// rsync's rules but needs no rsync: one side lists its files, and the other asks
// for those that differ. Either side may be the controller or the host.
package synchronize

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

// The functions that only a controller calls. Each takes HostArgs.
const (
	// ReceiveFunction applies a Listing, whose files the call offers in the same order.
	ReceiveFunction = "_synchronize"
	// ListFunction answers with the Listing of src, as JSON under "listing".
	ListFunction = "_synchronize_list"
	// SendFunction sends the content of a Listing's items, one after another.
	SendFunction = "_synchronize_send"
	// LocalFunction synchronizes two folders that are both on the host.
	LocalFunction = "_synchronize_here"
)

// Modules returns the package's modules.
func Modules() []*module.Module {
	return []*module.Module{
		module.Define(module.Spec{
			Name: ReceiveFunction, Summary: "Take in the controller's files.",
			HalfOf: []string{"synchronize"},
		}, runReceive),
		module.Define(module.Spec{Name: ListFunction, Summary: "List the files to synchronize."}, runList),
		module.Define(module.Spec{
			Name: SendFunction, Summary: "Send files to the controller.",
			HalfOf: []string{"synchronize"},
		}, runSend),
		module.Define(module.Spec{Name: LocalFunction, Summary: "Synchronize two of the host's folders."}, runLocal),
	}
}

// Args are synchronize's arguments.
type Args struct {
	Src          string   `arg:"src,required,path" doc:"The file or folder to copy; with a final slash, only what is in it."`
	Dest         string   `arg:"dest,required,path" doc:"Where it goes."`
	Mode         string   `arg:"mode" choices:"pull,push" default:"push" doc:"push copies to the host, pull from it."`
	Archive      bool     `arg:"archive" default:"true" doc:"The default of recursive, links, perms, times, owner and group."`
	Recursive    *bool    `arg:"recursive" doc:"Copy what is in folders."`
	Links        *bool    `arg:"links" doc:"Copy links as links."`
	Perms        *bool    `arg:"perms" doc:"Copy modes."`
	Times        *bool    `arg:"times" doc:"Copy modification times."`
	Owner        *bool    `arg:"owner" doc:"Copy owners, if root receives."`
	Group        *bool    `arg:"group" doc:"Copy groups, where the receiver may."`
	Dirs         bool     `arg:"dirs" doc:"Copy folders even without recursive."`
	CopyLinks    bool     `arg:"copy_links" doc:"Copy what links lead to."`
	Checksum     bool     `arg:"checksum" doc:"Compare content rather than size and time."`
	Delete       bool     `arg:"delete" doc:"Remove what src lacks, unless it is excluded."`
	ExistingOnly bool     `arg:"existing_only" doc:"Create nothing new."`
	RsyncOpts    []string `arg:"rsync_opts" doc:"Some of rsync's options: --exclude, --include, --chown, --chmod and others."`

	Compress      bool   `arg:"compress" doc:"Has no effect on the result."`
	DelayUpdates  bool   `arg:"delay_updates" doc:"Has no effect: each file is replaced in one step."`
	Partial       bool   `arg:"partial" doc:"Has no effect on the result."`
	SetRemoteUser bool   `arg:"set_remote_user" doc:"Has no effect: the task's own connection is used."`
	UseSSHArgs    bool   `arg:"use_ssh_args" doc:"Has no effect: the task's own connection is used."`
	Multiplexing  bool   `arg:"ssh_connection_multiplexing" doc:"Has no effect: the task's own connection is used."`
	VerifyHost    bool   `arg:"verify_host" doc:"Has no effect: the task's own connection is used."`
	RsyncPath     string `arg:"rsync_path" doc:"Only a path to rsync, which is not needed. For sudo, use become."`
}

// HostArgs are what the controller sends.
type HostArgs struct {
	Args
	Listing string `arg:"_listing" doc:"A Listing, as JSON."`
}

// Result is synchronize's. Its message has a line for each change, as rsync's --itemize-changes prints them.
type Result struct {
	Changed bool     `json:"changed"`
	Msg     string   `json:"msg"`
	RC      int      `json:"rc"`
	Lines   []string `json:"stdout_lines"`
	Diff    any      `json:"diff,omitempty"`
}

// ParseListing reads a Listing from the other side.
func ParseListing(text string) (listing Listing, err error) {
	if err := json.Unmarshal([]byte(text), &listing); err != nil {
		return listing, fmt.Errorf("the list of files is not valid: %w", err)
	}
	if len(listing.Items) > maxItems {
		return listing, errTooManyItems
	}
	return listing, nil
}

// String returns the listing as JSON.
func (l Listing) String() string {
	text, _ := json.Marshal(l) // it holds nothing that could fail
	return string(text)
}

func runReceive(ctx context.Context, call *module.Call, args *HostArgs) (*Result, error) {
	rules, err := args.Rules()
	listing, listErr := ParseListing(args.Listing)
	if err = cmp.Or(err, listErr); err != nil {
		return nil, err
	}
	if len(call.Files) != len(listing.Items) {
		return nil, errors.New("the controller's offer does not match its list")
	}
	return rules.Apply(ctx, call, listing, args.Dest, call.Receive)
}

func runList(_ context.Context, _ *module.Call, args *HostArgs) (map[string]string, error) {
	rules, err := args.Rules()
	if err != nil {
		return nil, err
	}
	listing, err := rules.List(args.Src)
	return map[string]string{"listing": listing.String()}, err
}

func runSend(_ context.Context, call *module.Call, args *HostArgs) (*module.Result, error) {
	listing, err := ParseListing(args.Listing)
	if err != nil || call.Streams.Download == nil {
		return nil, cmp.Or(err, errors.New("the controller is not ready to receive files"))
	}
	for i := range listing.Items {
		err := listing.read([]int{i}, func(_ int, content io.Reader) error { return managed.Pour(call.Streams.Download, content) })
		if err != nil {
			return nil, err
		}
	}
	return &module.Result{}, nil
}

func runLocal(ctx context.Context, call *module.Call, args *HostArgs) (*Result, error) {
	rules, err := args.Rules()
	if err != nil {
		return nil, err
	}
	listing, err := rules.List(args.Src)
	if err != nil {
		return nil, err
	}
	return rules.Apply(ctx, call, listing, args.Dest, listing.read)
}

// read is the Fetch of a listing that was made on this machine.
func (l Listing) read(indexes []int, each func(int, io.Reader) error) error {
	for _, i := range indexes {
		file, err := os.Open(l.Path(i))
		if err != nil {
			return managed.Failure("read", l.Path(i), err)
		}
		if err := errors.Join(each(i, Exactly(file, l.Items[i].Size)), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Exactly reads size bytes, and fails if there are fewer.
func Exactly(r io.Reader, size int64) io.Reader { return &exact{io.LimitedReader{R: r, N: size}} }

type exact struct{ io.LimitedReader }

func (e *exact) Read(data []byte) (int, error) {
	n, err := e.LimitedReader.Read(data)
	if errors.Is(err, io.EOF) && e.N > 0 {
		err = errors.New("the file shrank while it was being sent: run the task again")
	}
	return n, err
}

func isRemote(path string) bool {
	colon := strings.IndexByte(path, ':')
	return colon > 0 && !strings.Contains(path[:colon], "/")
}
