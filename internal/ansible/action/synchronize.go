package action

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/synchronize"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/transport"
)

func synchronizeAction() *Action {
	const summary = "Make a folder like another, as rsync would; needs no rsync."
	spec := module.Spec{Name: "synchronize", Aliases: []string{"ansible.posix.synchronize"}, Summary: summary}
	return withArgs(module.Describe[synchronize.Args](spec), runSynchronize)
}

func runSynchronize(ctx context.Context, r *Request, args *synchronize.Args) (*value.Dict, error) {
	rules, err := args.Rules()
	if err != nil {
		return nil, err
	}
	// Under delegate_to, the delegate takes the controller's place, and the task's host is still the other end.
	switch {
	case r.Delegator == nil:
	case r.Connection == transport.Local:
		if r, err = r.Delegator(); err != nil {
			return nil, err
		}
	case r.Worker.Name == r.Host:
		return r.Send(ctx, synchronize.LocalFunction, r.Args)
	default:
		const reason = "delegate_to can only be localhost or the task's own host: Drover does not connect one host to another"
		return nil, errors.New(reason + ". Pull to the controller, then push")
	}
	if args.Mode == "pull" {
		return r.pull(ctx, rules, args.Dest)
	}
	return r.push(ctx, rules, args.Src)
}

func withListing(args *value.Dict, listing synchronize.Listing) *value.Dict {
	args = args.Clone()
	args.Set("_listing", listing.String())
	return args
}

func (r *Request) push(ctx context.Context, rules *synchronize.Rules, src string) (*value.Dict, error) {
	src, err := r.findSource(src)
	if err != nil {
		return nil, err
	}
	listing, err := rules.List(src)
	if err != nil {
		return nil, err
	}
	offers := make([]Offer, len(listing.Items))
	for i, item := range listing.Items {
		offers[i].File = item.File
		if item.Kind == wire.Regular {
			offers[i], err = r.Sources.Offer(item.Name, listing.Path(i), nil)
			if err != nil {
				return nil, err
			}
		}
	}
	return r.Send(ctx, synchronize.ReceiveFunction, withListing(r.Args, listing), offers...)
}

func (r *Request) pull(ctx context.Context, rules *synchronize.Rules, dest string) (*value.Dict, error) {
	answer, err := r.Send(ctx, synchronize.ListFunction, r.Args)
	if err = cmp.Or(err, failureOf(answer)); err != nil {
		return nil, err
	}
	listing, err := synchronize.ParseListing(answer.Text("listing"))
	if err != nil {
		return nil, err
	}
	local := passwd.ExpandHome(dest)
	if !filepath.IsAbs(local) {
		local = filepath.Join(r.BaseDir, local)
	}
	if strings.HasSuffix(dest, "/") {
		local += "/"
	}
	// Clear setuid and setgid: the host chose the modes, and must not plant a program that runs as a
	// user of the controller.
	for i := range listing.Items {
		listing.Items[i].Mode &^= 0o6000
	}
	result, err := rules.Apply(ctx, &module.Call{Check: r.Call.Check, Diff: r.Call.Diff}, listing, local, r.fetchFrom(ctx, listing))
	return module.Outcome(result, nil), err
}

func failureOf(answer *value.Dict) error {
	if value.Truthy(answer.Get("failed")) {
		return errors.New(answer.Text("msg"))
	}
	return nil
}

// fetchFrom gets the files of a host's listing in one call.
func (r *Request) fetchFrom(ctx context.Context, listing synchronize.Listing) synchronize.Fetch {
	return func(indexes []int, each func(int, io.Reader) error) (err error) {
		wanted := synchronize.Listing{Base: listing.Base}
		for _, i := range indexes {
			wanted.Items = append(wanted.Items, listing.Items[i])
		}
		content, sink := io.Pipe()
		call := r.Call
		streams := r.Live
		ended := make(chan error, 1)
		call.Function = synchronize.SendFunction
		call.Args = withListing(r.Args, wanted)
		streams.Download = sink
		go func() {
			answer, err := r.Conn.Call(ctx, &call, streams)
			err = cmp.Or(err, failureOf(answer))
			sink.CloseWithError(err)
			ended <- err
		}()
		for _, i := range indexes {
			if err = each(i, synchronize.Exactly(content, listing.Items[i].Size)); err != nil {
				break
			}
		}
		content.Close()
		return cmp.Or(err, <-ended)
	}
}
