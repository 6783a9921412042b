package server_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/drover/internal/server"
	"example.com/drover/internal/server/servertest"
)

// released is the folder that the first release left when it was killed. It had accepted a, b and c, rejected b,
// deleted c, and last revoked one of two tokens. Its keys were made for this test, and admit nobody to anything else.
type released struct {
	*testing.T
	dir string
}

func unpackReleased(t *testing.T) released {
	archive, dir := must(zip.OpenReader("testdata/killed.zip"))(t), t.TempDir()
	defer archive.Close()
	must(0, os.CopyFS(dir, archive))(t)
	return released{t, dir}
}

func (r released) read(name string) []byte { return must(os.ReadFile(filepath.Join(r.dir, name)))(r) }

func firstBlock(stream string) string { return "private/" + streams + stream + "/msgs/1.blk" }

// edit replaces the records of a stream.
func (r released) edit(stream string, change func(records [][]byte) [][]byte) {
	var records [][]byte
	for rest := r.read(firstBlock(stream)); len(rest) > 0; {
		const hasHeaders = 1 << 31
		length := binary.LittleEndian.Uint32(rest) &^ hasHeaders
		records, rest = append(records, rest[:length]), rest[length:]
	}
	servertest.Write(r, filepath.Join(r.dir, firstBlock(stream)), string(bytes.Join(change(records), nil)))
}

func (r released) wantOpen(keepsTokens bool, losses int) {
	r.Helper()
	f := servertest.Open(r, r.dir)
	for range 2 {
		got := []any{keyStates(f), admits(r.T, f, string(r.read("revoked"))), admits(r.T, f, string(r.read("kept")))}
		want(r.T, got, []any{"a:accepted b:rejected", false, keepsTokens})
		want(r.T, len(must(f.Client.Server(r.Context()))(r).Losses), losses)
		f.Server.Close()
		f.Start()
	}
}

func dropLast(count int) func([][]byte) [][]byte {
	return func(records [][]byte) [][]byte { return records[:len(records)-count] }
}

func flipLast(records [][]byte) [][]byte {
	records[len(records)-1][40] ^= 1
	return records
}

func TestAReleasedStoreThatWasKilledOpensWhole(t *testing.T) {
	unpackReleased(t).wantOpen(true, 0)

	interrupted := unpackReleased(t)
	interrupted.edit("KV_state", func(records [][]byte) [][]byte {
		const page = 4096
		begun := binary.LittleEndian.AppendUint32(nil, 2*page)
		return append(records, begun, make([]byte, page-(len(bytes.Join(records, nil))+len(begun))%page))
	})
	interrupted.wantOpen(true, 0)
}

func TestAReleasedStoreThatIsDamagedIsNotAdopted(t *testing.T) {
	for reason, change := range map[string]func([][]byte) [][]byte{
		"fails its checksum":             flipLast,
		"ends within the record":         func(r [][]byte) [][]byte { return append(r[:len(r)-1], r[len(r)-1][:10]) },
		"lacks the records":              func(r [][]byte) [][]byte { return slices.Delete(r, 2, 3) },
		"the audit trail has as revoked": dropLast(1),
	} {
		t.Run(reason, func(t *testing.T) {
			r := unpackReleased(t)
			r.edit("KV_state", change)
			for range 2 {
				wantIn(t, failedStart(t, r.dir), reason)
			}
			_, err := server.Recover(t.Context(), r.dir, server.Recovery{KeepTokens: true})
			wantIn(t, err, "cannot be kept")
			must(server.Recover(t.Context(), r.dir, server.Recovery{}))(t)
			r.wantOpen(false, 0)
		})
	}
}

func TestAReleasedStoreMustAgreeWithTheCopyOfItsKeys(t *testing.T) {
	for count, reason := range map[int]string{2: "a key of c that was deleted", 3: "has the key of b as rejected"} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			r := unpackReleased(t)
			r.edit("KV_state", dropLast(count))
			r.edit("history", dropLast(1)) // which tells of the revocation
			wantIn(t, failedStart(t, r.dir), reason)
		})
	}
}

func TestAReleasedStoreLosesItsTokensWithItsAuditEntries(t *testing.T) {
	r := unpackReleased(t)
	r.edit("KV_state", dropLast(1))
	r.edit("history", flipLast)
	_, err := server.Recover(t.Context(), r.dir, server.Recovery{KeepTokens: true})
	wantIn(t, err, "cannot be kept")
	r.wantOpen(false, 2)
}

func TestTheIndexShowsACutInAStoreWithoutAWitness(t *testing.T) {
	r := released{t, newScene(t).dir}
	must(0, os.Remove(filepath.Join(r.dir, "private", "witness")))(t)
	r.edit("KV_state", dropLast(1))
	wantIn(t, failedStart(t, r.dir), "and now ends at record")
}
