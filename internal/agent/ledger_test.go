package agent

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/protocol/job"
)

func TestNoJobRunsTwiceAfterDamageToTheLedger(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":      func([]byte) []byte { return nil },
		"cut short":    func(content []byte) []byte { return content[:ledgerHeaderLength] },
		"zeroed":       func(content []byte) []byte { clear(content[ledgerHeaderLength:]); return content },
		"a changed id": func(content []byte) []byte { return bytes.ReplaceAll(content, []byte("\nj "), []byte("\nk ")) },
	} {
		t.Run(name, func(t *testing.T) {
			b := openBench(t, t.TempDir())
			b.order("j", job.StartWindow-time.Second)
			b.delivered("j")
			b.close()
			path := filepath.Join(b.dir, "ledger")
			content, err := os.ReadFile(path)
			check(t, errors.Join(err, os.WriteFile(path, damage(content), 0o600)))
			for range 2 { // the doubt outlasts the ledger's repair
				b = openBench(t, b.dir)
				b.want(b.order("j", job.StartWindow-time.Second), "ledger was damaged")
				b.want(b.order("expired", -time.Second), "ledger was damaged")
				check(t, b.probe(b.link, "probed"))
				b.want(b.order("probed", time.Hour), "ledger was damaged")
				for _, id := range []string{"j", "expired", "probed"} {
					b.delivered(id)
				}
				b.close()
			}
			b = openBench(t, b.dir)
			b.want(b.order("later", job.StartWindow+time.Second), `"changed"`)
			b.wantRuns("j\nlater\n")
		})
	}
}

func TestEveryFlippedBitAndEveryCutIsNoticed(t *testing.T) {
	b := openBench(t, t.TempDir())
	check(t, errors.Join(b.ledger.start("a", serverTime), b.ledger.start("b", serverTime)))
	whole, err := os.ReadFile(filepath.Join(b.dir, "ledger"))
	check(t, err)
	if found, err := decodeLedger(whole); err != nil || found.damaged || !found.appendable {
		t.Fatalf("a whole ledger gives %+v, %v", found, err)
	}
	variants := [][]byte{whole[:len(whole)/2]}
	for i := range bytes.IndexByte(whole, 0) {
		variants = append(variants, whole[:i])
		for bit := range 8 {
			flipped := slices.Clone(whole)
			flipped[i] ^= 1 << bit
			variants = append(variants, flipped)
		}
	}
	for _, content := range variants {
		if found, err := decodeLedger(content); err != nil || !found.damaged {
			t.Errorf("%q gives %v", bytes.TrimRight(content, "\x00"), err)
		}
	}
}

func TestLedgersOfOtherReleases(t *testing.T) {
	first := "drover-ledger 1\na 99 started\n" + strings.Repeat("\x00", ledgerSpare)
	for content, damaged := range map[string]bool{first: false, first[:len(first)/2]: true, strings.Replace(first, "started", "sterted", 1): true} {
		if found, err := decodeLedger([]byte(content)); err != nil || found.damaged != damaged {
			t.Errorf("%.40q gives %+v, %v", content, found, err)
		}
	}
	if _, err := decodeLedger([]byte("drover-ledger 3\n")); !errors.Is(err, errLaterLedger) {
		t.Errorf("a later one gives %v", err)
	}
}

func TestAMissingLedgerIsDamage(t *testing.T) {
	var log strings.Builder
	l, err := openLedger(filepath.Join(t.TempDir(), "ledger"), new(serverClock), true, slog.New(slog.NewTextHandler(&log, nil)))
	check(t, err)
	defer l.close()
	if !l.mayHaveLost(serverTime) || !strings.Contains(log.String(), "damaged or missing") {
		t.Errorf("the log has %q", log.String())
	}
}
