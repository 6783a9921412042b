package download

import (
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// readIssuers returns the files that OpenSSL would find in its folders for some certificates.
// Each is named HASH.N, for the subject that it holds. No other file there is trusted.
func readIssuers(folders []string, presented []*x509.Certificate) (texts [][]byte) {
	for _, certificate := range presented {
		hash, err := nameHash(certificate.RawIssuer)
		if err != nil {
			continue
		}
		for _, folder := range folders {
			for n := 0; folder != ""; n++ {
				text, err := os.ReadFile(filepath.Join(folder, fmt.Sprintf("%08x.%d", hash, n)))
				if err != nil {
					break
				}
				texts = append(texts, text)
			}
		}
	}
	return texts
}

var (
	asciiSpace = lazyPattern(`[ \t-\r]+`)
	asciiUpper = lazyPattern(`[A-Z]+`)
)

// nameHash is what `openssl x509 -hash` prints. It covers the name's parts as UTF-8, in lower case and with single spaces.
func nameHash(der []byte) (uint32, error) {
	var name pkix.RDNSequence
	if _, err := asn1.Unmarshal(der, &name); err != nil {
		return 0, err
	}
	sum := sha1.New()
	for _, part := range name {
		for i, attribute := range part {
			if text, ok := attribute.Value.(string); ok {
				text = strings.Trim(asciiSpace().ReplaceAllString(text, " "), " ")
				part[i].Value = asn1.RawValue{Tag: asn1.TagUTF8String, Bytes: []byte(asciiUpper().ReplaceAllStringFunc(text, strings.ToLower))}
			}
		}
		encoded, err := asn1.Marshal(part)
		if err != nil {
			return 0, err
		}
		sum.Write(encoded)
	}
	return binary.LittleEndian.Uint32(sum.Sum(nil)), nil
}
