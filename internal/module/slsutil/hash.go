package slsutil

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

func hashFunctions() []*module.Module {
	all := []*module.Module{
		pure("hashutil.digest instr checksum", "Return the digest of a text.",
			func(args *digestArgs) (any, error) { return digest(args.Algorithm, []byte(args.Text)) }),
		pure("hashutil.digest_file infile checksum", "Return the digest of a file.", digestFile),
		pure("hashutil.base64_b64encode instr", "Return a text in base64.", func(args *textArgs) (any, error) { return encode([]byte(args.Text)), nil }),
		pure("hashutil.base64_encodestring instr", "Return a text in lines of base64.",
			func(args *textArgs) (any, error) { return encodeLines([]byte(args.Text)), nil }),
		pure("hashutil.base64_b64decode instr", "Return what some base64 stands for.", decode),
		pure("hashutil.base64_decodestring instr", "The same as hashutil.base64_b64decode.", decode),
		private(module.Function("hashutil.base64_encodefile fname", "Return a file in lines of base64.", encodeFile)),
		pure("hashutil.hmac_compute string shared_secret", "Return a text's HMAC-SHA256.", func(args *signArgs) (any, error) {
			return hex.EncodeToString(args.sign(sha256.New)), nil
		}),
		pure("hashutil.hmac_signature string shared_secret challenge_hmac", "Check a text's HMAC-SHA256, given in base64.",
			func(args *verifyArgs) (any, error) {
				return hmac.Equal([]byte(encode(args.sign(sha256.New))), []byte(args.Challenge)), nil
			}),
		pure("hashutil.github_signature string shared_secret challenge_hmac", "Check a signature of the form sha256=HEX.", verifyGitHub),
	}
	for _, name := range []string{"md5", "sha256", "sha512"} {
		all = append(all, pure("hashutil."+name+"_digest instr", "Return the "+name+" digest of a text.", func(args *textArgs) (any, error) {
			return digest(name, []byte(args.Text))
		}))
	}
	return all
}

type textArgs struct {
	Text string `arg:"instr,required" doc:"The text."`
}

type checksum struct {
	Algorithm string `arg:"checksum" default:"md5" doc:"The digest."`
}

type digestArgs struct {
	textArgs
	checksum
}

func digest(algorithm string, data []byte) (any, error) {
	sum, err := managed.NewDigest(algorithm)
	if err != nil {
		return nil, err
	}
	sum.Write(data)
	return hex.EncodeToString(sum.Sum(nil)), nil
}

type digestFileArgs struct {
	Path string `arg:"infile,required" doc:"The file."`
	checksum
}

func digestFile(args *digestFileArgs) (any, error) {
	sum, err := managed.NewDigest(args.Algorithm)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(args.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}

func encode(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func encodeLines(data []byte) string {
	const perLine = 57 // which makes 76 characters
	var lines strings.Builder
	for part := range slices.Chunk(data, perLine) {
		lines.WriteString(encode(part) + "\n")
	}
	return lines.String()
}

type encodeFileArgs struct {
	Path string `arg:"fname,required" doc:"The file."`
}

func encodeFile(ctx context.Context, call *module.Call, args *encodeFileArgs) (any, error) {
	content, err := readBytes(ctx, call, args.Path, "")
	return encodeLines(content), err
}

func decode(args *textArgs) (any, error) {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(args.Text), ""))
	switch {
	case err != nil:
		return nil, errors.New("the text is not base64")
	case utf8.Valid(data):
		return string(data), nil
	}
	return value.Bytes(data), nil
}

type signArgs struct {
	Text   string `arg:"string,required" doc:"The text."`
	Secret string `arg:"shared_secret,required,secret" doc:"The key."`
}

func (a *signArgs) sign(newHash func() hash.Hash) []byte {
	mac := hmac.New(newHash, []byte(a.Secret))
	mac.Write([]byte(a.Text))
	return mac.Sum(nil)
}

type verifyArgs struct {
	signArgs
	Challenge string `arg:"challenge_hmac,required" doc:"The signature to check."`
}

func verifyGitHub(args *verifyArgs) (any, error) {
	algorithm, signature, _ := strings.Cut(args.Challenge, "=")
	if _, err := managed.NewDigest(algorithm); err != nil {
		return nil, err
	}
	own := args.sign(func() hash.Hash {
		sum, _ := managed.NewDigest(algorithm) // checked above
		return sum
	})
	return hmac.Equal([]byte(hex.EncodeToString(own)), []byte(signature)), nil
}
