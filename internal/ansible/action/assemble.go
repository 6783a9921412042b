package action

import (
	"cmp"
	"context"
	"crypto/md5"
	"encoding/hex"
	"os"

	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/file"
)

func runAssemble(ctx context.Context, r *Request, args *file.AssembleArgs) (*value.Dict, error) {
	if args.RemoteSrc {
		return r.Send(ctx, "assemble", r.Args)
	}
	src, err := r.findSource(args.Src)
	if err != nil {
		return nil, err
	}
	d := &delivery{shape: file.Text}
	content, err := args.Join(src, func(path string) ([]byte, error) {
		fragment, err := os.ReadFile(path)
		if args.Decrypt && vault.IsEncrypted(fragment) {
			d.secret = true
			return r.Files.Read(path)
		}
		return fragment, err
	})
	if err != nil {
		return nil, err
	}
	offer := OfferContent("assembled", content)
	offer.Mode = file.ContentMode
	d.offers = []Offer{offer}
	result, err := r.deliver(ctx, d, "remote_src", "regexp", "ignore_hidden", "delimiter", "decrypt")
	if diffs, _ := value.Items(result.Get("diff")); len(diffs) == 1 { // only copy gives a list
		result.Set("diff", diffs[0])
	}
	if err == nil && !value.Truthy(result.Get("failed")) { // Ansible answers as if the content had been sent, even when it was not
		sum := md5.Sum(content)
		result.Delete("path")
		dest := cmp.Or(result.Text("dest"), args.Dest)
		result.Update(value.DictOf("src", src, "dest", dest, "checksum", offer.SHA1, "md5sum", hex.EncodeToString(sum[:])))
	}
	return result, err
}
