package action

import (
	"context"
	"errors"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/archive"
	web "example.com/drover/internal/module/download"
)

// uploadActions returns the actions whose module may need a file of the operator's.
func uploadActions() []*Action {
	uri := withArgs(web.URIModule(), runURI)
	uri.Async = true
	return []*Action{withArgs(archive.UnarchiveModule(), runUnarchive), uri, synchronizeAction()}
}

// offerSource offers one of the operator's files under the name that the task gives it.
func (r *Request) offerSource(src string, decrypt bool) (Offer, error) {
	path, err := r.findSource(src)
	if err != nil {
		return Offer{}, err
	}
	if !decrypt {
		return r.Sources.Offer(src, path, nil)
	}
	return r.Sources.Offer(src, path, r.Files)
}

func runUnarchive(ctx context.Context, r *Request, args *archive.UnarchiveArgs) (*value.Dict, error) {
	onHost, err := args.OnHost()
	if err != nil {
		return nil, err
	}
	if onHost {
		return r.Send(ctx, "unarchive", r.Args)
	}
	offer, missing := r.offerSource(args.Src, args.Decrypt)
	if missing == nil {
		return r.Send(ctx, "unarchive", r.Args, offer)
	}
	if strings.Contains(args.Src, "://") {
		return nil, errors.New("src is a URL: set remote_src, so that the host downloads it")
	}
	if args.Creates != "" { // a role may download the archive only when this path is missing
		found, err := r.Send(ctx, "stat", value.DictOf("path", args.Creates, "follow", true, "get_checksum", false))
		if err != nil || value.Truthy(found.Dict("stat").Get("exists")) {
			return value.DictOf("changed", false, "skipped", true, "msg", "skipped, since "+args.Creates+" exists"), err
		}
	}
	return nil, missing
}

func runURI(ctx context.Context, r *Request, args *web.URIArgs) (*value.Dict, error) {
	var offers []Offer
	if !args.RemoteSrc && !r.Call.Check {
		for _, src := range args.Uploads() {
			offer, err := r.offerSource(src, true)
			if err != nil {
				return nil, err
			}
			offers = append(offers, offer)
		}
	}
	return r.Send(ctx, "uri", r.Args, offers...)
}
