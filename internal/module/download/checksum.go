package download

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"
	"time"
	"unicode"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/resource/file/managed"
)

// maxChecksumList bounds a list of checksums.
const maxChecksumList = 16 << 20

// checksum is a running digest and the value that it is expected to reach.
type checksum struct {
	hash.Hash
	expected string
}

func (c *checksum) actual() string { return hex.EncodeToString(c.Sum(nil)) }

func (c *checksum) matches(path string) bool {
	actual, err := managed.Checksum(path, c.Hash)
	return err == nil && actual == c.expected
}

// parseChecksum reads get_url's argument. It returns nil for an empty one.
func (t *transfer) parseChecksum(ctx context.Context, argument string) (*checksum, error) {
	if argument == "" {
		return nil, nil
	}
	algorithm, digest, found := strings.Cut(argument, ":")
	if !found {
		return nil, errors.New("The checksum parameter has to be in format <algorithm>:<checksum>")
	}
	algorithmHash, err := managed.NewDigest(strings.ToLower(algorithm))
	if err != nil {
		return nil, err
	}
	sum := &checksum{Hash: algorithmHash}
	if strings.Contains(digest, "://") {
		if digest, err = t.listedDigest(ctx, digest); err != nil {
			return nil, err
		}
	}
	// Digests get pasted with spaces and marks that cannot be seen.
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	sum.expected = strings.ToLower(strings.Join(strings.FieldsFunc(digest, isSeparator), ""))
	if sum.expected == "" || strings.Trim(sum.expected, "0123456789abcdef") != "" {
		return nil, errors.New("The checksum format is invalid")
	}
	return sum, nil
}

func (t *transfer) listedDigest(ctx context.Context, list string) (string, error) {
	request := t.request(t.call, t.Timeout, time.Time{})
	request.URL = list
	got, err := send(ctx, request)
	if err != nil {
		return "", fmt.Errorf("cannot fetch the checksum: %w", err)
	}
	defer got.Body.Close()
	if !got.Succeeded() {
		return "", fmt.Errorf("Request failed for the checksum at %s: %s", got.URL, summary(got))
	}
	text, err := readAtMost(got.Body, maxChecksumList)
	if err != nil {
		return "", fmt.Errorf("cannot read the checksum at %s: %w", got.URL, err)
	}
	name := lastSegment(t.URL)
	if digest := cmp.Or(findDigest(text, name), findDigest(text, download.Unescape(name))); digest != "" {
		return digest, nil
	}
	return "", fmt.Errorf("Unable to find a checksum for file '%s' in '%s'", name, got.URL)
}

// findDigest reads a lone digest, or the lists that sha256sum writes with and without --tag.
func findDigest(list, name string) string {
	list = textfile.TrimBOM(list)
	if lone := strings.Fields(list); len(lone) == 1 {
		return lone[0]
	}
	for line := range strings.Lines(list) {
		line = strings.TrimSpace(line)
		if _, digest, tagged := strings.Cut(line, " ("+name+") = "); tagged {
			return digest
		}
		if digest, listed, _ := strings.Cut(line, " "); strings.TrimLeft(listed, " *./") == strings.TrimLeft(name, ".") {
			return digest
		}
	}
	return ""
}

func readAtMost(r io.Reader, limit int64) (string, error) {
	var text strings.Builder
	n, err := io.Copy(&text, io.LimitReader(r, limit+1))
	if n > limit {
		return "", fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return text.String(), err
}
