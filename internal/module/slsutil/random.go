package slsutil

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"example.com/drover/internal/lang/pyrandom"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/crypt"
)

func randomFunctions() []*module.Module {
	return []*module.Module{
		private(pure("random.get_str length chars lowercase uppercase digits punctuation whitespace printable", "Return random text.", randomText)),
		private(pure("random.shadow_hash crypt_salt password algorithm", "Return a password's hash, as /etc/shadow holds it.", shadowHash)),
		pure("random.rand_int start end seed", "Return a random integer from start to end.", randomInt),
		hosted("random.seed range hash", "Return an integer below range that is always the same for this host.", seeded),
		pure("random.sample value size seed", "Return some items of a list, at random.",
			func(args *sampleArgs) (any, error) { return args.sample(args.Size) }),
		pure("random.shuffle value seed", "Return a list in random order.", func(args *shuffleArgs) (any, error) { return args.sample(len(args.Items)) }),
		pure("random.hash value algorithm", "Return the digest of a text.",
			func(args *hashArgs) (any, error) { return digest(args.Algorithm, []byte(args.Text)) }),
		pure("random.str_encode value encoder", "Return a text in base64.", func(args *encodeArgs) (any, error) { return encode([]byte(args.Text)), nil }),
	}
}

type hashArgs struct {
	Text      string `arg:"value,required" doc:"The text."`
	Algorithm string `arg:"algorithm" default:"sha512" doc:"The digest."`
}

type encodeArgs struct {
	Text    string `arg:"value,required" doc:"The text."`
	Encoder string `arg:"encoder" default:"base64" choices:"base64" doc:"The encoding."`
}

type randomTextArgs struct {
	Length      int    `arg:"length" default:"20" doc:"How many characters."`
	Chars       string `arg:"chars" doc:"The characters to draw from, in place of the kinds below."`
	Lowercase   bool   `arg:"lowercase" default:"true" doc:"Use small letters."`
	Uppercase   bool   `arg:"uppercase" default:"true" doc:"Use capitals."`
	Digits      bool   `arg:"digits" default:"true" doc:"Use digits."`
	Punctuation bool   `arg:"punctuation" default:"true" doc:"Use punctuation."`
	Whitespace  bool   `arg:"whitespace" doc:"Use spaces, tabs and line breaks."`
	Printable   bool   `arg:"printable" doc:"Use all of those."`
}

const maxRandomText = 1 << 20

func (a *randomTextArgs) alphabet() (alphabet []rune) {
	if a.Chars != "" {
		return []rune(a.Chars)
	}
	add := func(wanted bool, chars string) {
		if wanted || a.Printable {
			alphabet = append(alphabet, []rune(chars)...)
		}
	}
	add(a.Lowercase, "abcdefghijklmnopqrstuvwxyz")
	add(a.Uppercase, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	add(a.Digits, "0123456789")
	add(a.Punctuation, "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")
	add(a.Whitespace, " \t\n\r\v\f")
	return alphabet
}

// randomText uses crypto/rand, so it is safe for passwords.
func randomText(args *randomTextArgs) (any, error) {
	alphabet := args.alphabet()
	if len(alphabet) == 0 || args.Length < 0 || args.Length > maxRandomText {
		return nil, fmt.Errorf("it needs some kind of character, and a length from 0 to %d", maxRandomText)
	}
	text := make([]rune, args.Length)
	for i := range text {
		drawn, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		if err != nil {
			return nil, err
		}
		text[i] = alphabet[drawn.Int64()]
	}
	return string(text), nil
}

type shadowArgs struct {
	Salt      string  `arg:"crypt_salt" doc:"The salt; a random one by default."`
	Password  *string `arg:"password,secret" doc:"The password; a random one by default."`
	Algorithm string  `arg:"algorithm" default:"sha512" doc:"sha512, sha256, blowfish or md5."`
}

func shadowHash(args *shadowArgs) (any, error) {
	if args.Password == nil {
		args.Password = new(rand.Text())
	}
	options := crypt.Options{Salt: args.Salt}
	if strings.HasPrefix(args.Algorithm, "sha") {
		options.Rounds = 5000 // the C library's default, so that the same salt gives the hash that the host already has
	}
	return crypt.Hash(args.Algorithm, *args.Password, options)
}

type seed struct {
	Seed any `arg:"seed" doc:"Text or a number that decides the result."`
}

// between returns a number from low to high, both included.
func (s seed) between(low, high int64) (any, error) {
	if high < low {
		return nil, errors.New("the range is empty")
	}
	generator, err := pyrandom.New(s.Seed)
	if err != nil {
		return nil, err
	}
	count := new(big.Int).Sub(big.NewInt(high), big.NewInt(low))
	drawn := generator.Below(count.Add(count, big.NewInt(1)))
	return value.Int(drawn.Add(drawn, big.NewInt(low))), nil
}

type randomIntArgs struct {
	Start int64 `arg:"start" default:"1" doc:"The lowest."`
	End   int64 `arg:"end" default:"10" doc:"The highest."`
	seed
}

func randomInt(args *randomIntArgs) (any, error) { return args.between(args.Start, args.End) }

type seededArgs struct {
	Range int64 `arg:"range" default:"10" doc:"One more than the highest."`
	Hash  any   `arg:"hash" doc:"The seed; the host's id by default."`
}

func seeded(_ context.Context, call *module.Call, args *seededArgs) (any, error) {
	if args.Hash == nil {
		args.Hash = call.Agent.Grains().Get("id")
	}
	return seed{args.Hash}.between(0, args.Range-1)
}

type shuffleArgs struct {
	Items []any `arg:"value,required" doc:"The list."`
	seed
}

type sampleArgs struct {
	shuffleArgs
	Size int `arg:"size,required" doc:"How many to take."`
}

func (a *shuffleArgs) sample(size int) (any, error) {
	return pyrandom.SaltSample(a.Items, size, a.Seed)
}
