package filecache

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/protocol/link"
)

// index is an environment as it stood when the run first needed it.
type index struct {
	link.IndexHead
	entries []link.Indexed
}

// fetchIndex gets an environment's index. It sends the hash of the cached one, so that the server can
// skip an index that has not changed.
func (v *View) fetchIndex(ctx context.Context, env string) (*index, error) {
	name := "index-" + hashOf([]byte(env))
	encoded, _ := os.ReadFile(v.store.path(name)) // a missing or damaged one matches no digest
	have := hashOf(encoded)
	answer, err := v.source.Ask(ctx, &link.Ask{Index: &link.IndexAsk{Env: env, Have: have}})
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	lines := bufio.NewReader(answer)
	x := new(index)
	head, err := lines.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(head, &x.IndexHead); err != nil {
		return nil, err
	}
	if x.Digest != have {
		if encoded, err = io.ReadAll(lines); err != nil {
			return nil, err
		}
		if hashOf(encoded) != x.Digest {
			return nil, errors.New("the index was damaged on the way")
		}
		_ = v.store.put(name, encoded) // on a full disk, it is sent again next time
	}
	if err := json.Unmarshal(encoded, &x.entries); err != nil {
		return nil, fmt.Errorf("the index cannot be read: %w", err)
	}
	return x, nil
}

func (x *index) search(name string) (int, bool) {
	return slices.BinarySearchFunc(x.entries, name, func(entry link.Indexed, name string) int { return strings.Compare(entry.Name, name) })
}

// find returns nil for a name that is not listed.
func (x *index) find(name string) *link.Indexed {
	if i, found := x.search(name); found {
		return &x.entries[i]
	}
	return nil
}

// below returns what is in a folder, at any depth.
func (x *index) below(dir string) []link.Indexed {
	if dir == "." {
		return x.entries
	}
	start, _ := x.search(dir + "/")
	end, _ := x.search(dir + string('/'+1))
	return x.entries[start:end]
}

// covers reports whether the index can say if a name exists: the name is within the roots, and not
// below an unlisted folder.
func (x *index) covers(name string) bool {
	if strings.HasPrefix(name, "/") || strings.HasPrefix(name+"/", "../") {
		return false
	}
	for i, char := range name + "/" {
		if char != '/' {
			continue
		}
		if folder := x.find(name[:i]); folder != nil && folder.Unlisted {
			return false
		}
	}
	return true
}
