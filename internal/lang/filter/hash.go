package filter

import (
	"crypto"
	_ "crypto/md5" // linked for crypto.Hash, as are those below
	"crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha3"
	_ "crypto/sha512"
	"encoding/hex"
	"fmt"
	"strings"

	_ "golang.org/x/crypto/blake2b"
	_ "golang.org/x/crypto/blake2s"

	"example.com/drover/internal/lang/jinja"
)

var hashes = map[string]crypto.Hash{
	"md5": crypto.MD5, "sha1": crypto.SHA1,
	"sha224": crypto.SHA224, "sha256": crypto.SHA256, "sha384": crypto.SHA384, "sha512": crypto.SHA512,
	"sha512224": crypto.SHA512_224, "sha512256": crypto.SHA512_256,
	"sha3224": crypto.SHA3_224, "sha3256": crypto.SHA3_256, "sha3384": crypto.SHA3_384, "sha3512": crypto.SHA3_512,
	"blake2b": crypto.BLAKE2b_512, "blake2s": crypto.BLAKE2s_256,
}

func hashFilters() filters {
	fixed := func(name string) jinja.Filter {
		return jinja.NewFilter("", func(_ *jinja.Call, input any) (any, error) { return digest(name, input) })
	}
	return filters{
		"md5": fixed("md5"), "sha1": fixed("sha1"), "checksum": fixed("sha1"),
		"hash":    jinja.NewFilter("hashtype='sha1'", func(c *jinja.Call, input any) (any, error) { return digest(c.Text(0), input) }),
		"to_uuid": jinja.NewFilter("namespace='361E6D51-FAEC-444A-9079-341386DA8E2E'", toUUID),
	}
}

func digest(name string, input any) (any, error) {
	algorithm, known := hashes[strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))]
	if !known {
		return nil, fmt.Errorf("unsupported hash type %s", name)
	}
	h := algorithm.New()
	h.Write([]byte(anyText(input)))
	return hex.EncodeToString(h.Sum(nil)), nil
}

// toUUID makes a version 5 UUID.
func toUUID(c *jinja.Call, input any) (any, error) {
	namespace, err := hex.DecodeString(strings.NewReplacer("urn:uuid:", "", "-", "", "{", "", "}", "").Replace(c.Text(0)))
	if err != nil || len(namespace) != 16 {
		return nil, fmt.Errorf("Invalid value '%s' for 'namespace': it must be a UUID", c.Text(0))
	}
	id := sha1.Sum(append(namespace, anyText(input)...))
	id[6] = id[6]&0x0f | 0x50
	id[8] = id[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]), nil
}
