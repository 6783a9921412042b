package source

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/resource/file/managed"
)

// Digest is a checksum in lower-case hexadecimal, with Python's name for its type.
type Digest struct{ Type, Sum string }

// digestOf parses a hexadecimal digest, and infers its type from its length. It returns the zero
// Digest for any other word.
func digestOf(word string) Digest {
	kind := map[int]string{32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}[len(word)]
	word = strings.ToLower(word)
	if kind == "" || strings.Trim(word, "0123456789abcdef") != "" {
		return Digest{}
	}
	return Digest{kind, word}
}

// Sum returns a file's checksum of some type.
func Sum(path, kind string) (string, error) {
	hash, err := managed.NewDigest(kind)
	if err != nil {
		return "", err
	}
	return managed.Checksum(path, hash)
}

// Matches reports whether path leads to a regular file with this digest. The zero Digest matches nothing.
func (d Digest) Matches(path string) bool {
	if d.Sum == "" || !managed.Peek(path, true).IsRegular() {
		return false
	}
	sum, err := Sum(path, d.Type)
	return err == nil && sum == d.Sum
}

func (f *File) verify(path string) error {
	if f.Digest.Sum == "" {
		return nil
	}
	sum, err := Sum(path, f.Digest.Type)
	if err != nil || sum == f.Digest.Sum {
		return err
	}
	subject := cmp.Or(f.request.Dest, f.String())
	return fmt.Errorf("Specified %s checksum for %s (%s) does not match actual checksum (%s)", f.Digest.Type, subject, f.Digest.Sum, sum)
}

// Expected returns the digest that a request's Hash stands for. The source need not exist.
func Expected(ctx context.Context, call *module.Call, request Request) (Digest, error) {
	return (&File{Address: value.Str(request.Source), call: call, request: request}).expectedDigest(ctx)
}

// Hash returns the hash that a list of sources paired with this one, or else the request's.
func (f *File) Hash() string { return f.request.Hash }

func (f *File) expectedDigest(ctx context.Context) (Digest, error) {
	given := strings.TrimSpace(f.request.Hash)
	if strings.Contains(given, "://") || strings.HasPrefix(given, "/") {
		return f.listedDigest(ctx, given)
	}
	kind, sum, isNamed := strings.Cut(given, "=")
	if !isNamed {
		kind, sum = "", given
	}
	digest := digestOf(strings.TrimSpace(sum))
	if digest.Sum == "" || isNamed && !strings.EqualFold(strings.TrimSpace(kind), digest.Type) {
		return Digest{}, fmt.Errorf("Source hash %s format is invalid: give an md5, sha1, sha224, sha256, sha384 or sha512 digest, "+
			"alone or as TYPE=DIGEST, or the address of a file of digests", given)
	}
	return digest, nil
}

func (f *File) listedDigest(ctx context.Context, address string) (Digest, error) {
	list, err := Find(ctx, f.call, Request{Source: address, Env: f.request.Env, Insecure: f.request.Insecure, SkipVerify: true, Refresh: true})
	var text string
	if err == nil {
		text, err = list.Text(ctx)
	}
	if err != nil {
		// Do not wrap the cause. If it were fs.ErrNotExist, a list of sources would skip this source as missing.
		return Digest{}, fmt.Errorf("cannot read the source hash file %s: %s", list, err.Error())
	}
	bare, _, _ := strings.Cut(f.Address, "?")
	digest := findDigest(text, f.request.HashName, f.request.Dest, path.Base(f.request.Dest), f.Address, download.Unescape(path.Base(bare)))
	if digest.Sum == "" {
		return Digest{}, fmt.Errorf("the source hash file %s has no digest in it", list)
	}
	return digest, nil
}

// findDigest returns the strongest digest that a list gives for the earliest of names that it
// mentions. If it mentions none, it returns the list's first digest. A name without a folder matches
// that file in any folder.
func findDigest(list string, names ...string) Digest {
	var first Digest
	best := make([]Digest, len(names))
	for line := range strings.Lines(textfile.Decode([]byte(list))) {
		digest := digestIn(line)
		first = cmp.Or(first, digest)
		for i, name := range names {
			if len(digest.Sum) > len(best[i].Sum) && mentions(line, name) {
				best[i] = digest
			}
		}
	}
	return cmp.Or(append(best, first)...)
}

func digestIn(line string) Digest {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if digest := digestOf(word); digest.Sum != "" {
			return digest
		}
	}
	return Digest{}
}

// mentions reports whether a line names a file. It understands the output of sha256sum, with and
// without --tag, and lines that put the name first.
func mentions(line, name string) bool {
	line = " " + strings.Join(strings.Fields(line), " ") + " "
	return name != "" && name != "." && slices.ContainsFunc([]string{" ", "*", "(", "/"}, func(before string) bool {
		return strings.Contains(line, before+name+" ") || strings.Contains(line, before+name+")")
	})
}
