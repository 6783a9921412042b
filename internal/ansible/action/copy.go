package action

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/file"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/file/managed"
)

// fileActions returns the actions that move files to and from a host.
func fileActions() []*Action {
	template := withArgs(module.Describe[templateArgs](module.Spec{
		Name: "template", Summary: "Render a Jinja template into a file on the host.",
		Effect: module.Ensures, Batchable: true,
	}), runTemplate)
	template.Refers = TemplateFile
	return []*Action{
		withArgs(file.CopyModule(), runCopy),
		withArgs(file.AssembleModule(), runAssemble),
		template,
		withArgs(module.Describe[fetchArgs](module.Spec{Name: "fetch", IgnoresUnknown: true, Summary: "Save a host's file on the controller."}), runFetch),
	}
}

// withArgs makes an action of a function that takes m's arguments. Paths stay as
// they were written, since most are for the host to expand.
func withArgs[A any](m *module.Module, run func(context.Context, *Request, *A) (*value.Dict, error)) *Action {
	return &Action{Module: m, Run: func(ctx context.Context, r *Request) (*value.Dict, error) {
		args := new(A)
		if err := m.Decode(r.Args, args, nil); err != nil {
			return nil, err
		}
		return run(ctx, r, args)
	}}
}

func runCopy(ctx context.Context, r *Request, args *file.CopyArgs) (*value.Dict, error) {
	if err := args.Check(); err != nil {
		return nil, err
	}
	if args.Content == nil && args.RemoteSrc {
		return r.Send(ctx, "copy", r.Args)
	}
	d, err := r.deliveryOf(args)
	if err != nil {
		return nil, err
	}
	return r.deliver(ctx, d, "content", "remote_src", "local_follow", "decrypt")
}

// delivery is some of the operator's files on their way to a host.
type delivery struct {
	shape  file.Shape
	src    string
	offers []Offer
	// secret keeps the content out of diffs.
	secret bool
}

// deliver has the host install the files. It sends the task's arguments, except those in controllerOnly.
func (r *Request) deliver(ctx context.Context, d *delivery, controllerOnly ...string) (*value.Dict, error) {
	call := r.Call
	call.Function = file.ReceiveFunction
	call.Args = r.Args.Clone()
	call.Diff = call.Diff && !d.secret
	for _, name := range controllerOnly {
		call.Args.Delete(name)
	}
	call.Args.Set("src", d.src)
	call.Args.Set(file.ShapeArgument, string(d.shape))
	return r.send(ctx, &call, d.offers)
}

func (r *Request) deliveryOf(args *file.CopyArgs) (*delivery, error) {
	if args.Content != nil {
		content, err := args.ContentBytes()
		offer := offerText("content", content)
		offer.Mode = file.ContentMode
		return &delivery{shape: file.Text, offers: []Offer{offer}}, err
	}
	src, err := r.findSource(args.Src)
	if err != nil {
		return nil, err
	}
	d := &delivery{shape: file.OneFile, src: src}
	entries := []file.Entry{{File: wire.File{Name: filepath.Base(src)}, Path: src}}
	if managed.Peek(src, true).IsFolder() {
		d.shape = file.Tree
		if entries, err = file.Survey(src, file.TreePrefix(src), args.LocalFollow == nil || *args.LocalFollow); err != nil {
			return nil, err
		}
	}
	decrypter := r.Files
	if !args.Decrypt {
		decrypter = nil
	}
	for _, entry := range entries {
		offer := Offer{File: entry.File}
		if entry.Kind == wire.Regular {
			if offer, err = r.Sources.Offer(entry.Name, entry.Path, decrypter); err != nil {
				return nil, err
			}
			d.secret = d.secret || offer.path == "" // it was decrypted
		}
		d.offers = append(d.offers, offer)
	}
	return d, nil
}

// findSource returns the path of a src, which keeps a final slash only if it is a folder.
func (r *Request) findSource(src string) (string, error) {
	trimmed := src
	if len(src) > 1 {
		trimmed = strings.TrimRight(src, "/")
	}
	path, err := loader.Find(r.SearchPath, "files", trimmed)
	if err != nil {
		return "", fmt.Errorf("%w\nIf the file is on the host, set remote_src", err)
	}
	if file.TreePrefix(src) == "" && managed.Peek(path, true).IsFolder() {
		path += "/"
	}
	return path, nil
}
