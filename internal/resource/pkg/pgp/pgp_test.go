package pgp

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// The key was made for this test by gpg 2.2, which gave these fingerprints.
func TestAgreesWithGPG(t *testing.T) {
	armored, err := os.ReadFile("testdata/key.asc")
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"BBA7182AE7A2723BAC5FD2672476EF1A1EF2EF3B", "88EBDCC4308081E01F456634BDEB27221C47E994"}
	asSaved := slices.Concat([]byte("\ufeffOur key:\r\n"), bytes.ReplaceAll(bytes.Replace(armored, []byte("\n\n"), []byte("\nVersion: 1\n\n"), 1), []byte("\n"), []byte(" \r\n")))
	for _, keyring := range [][]byte{armored, asSaved} {
		keys, err := Parse(keyring)
		if err != nil || len(keys) != 1 || !slices.Equal(keys[0].Fingerprints, want) {
			t.Fatalf("got %v, %v", keys, err)
		}
		if again := Armor(Join(keys)); !bytes.Equal(again, armored) {
			t.Errorf("armored again, it is\n%s", again)
		}
		if twice, _ := Parse(bytes.Repeat(keys[0].Packets, 2)); len(twice) != 2 {
			t.Errorf("a binary keyring of two keys has %d", len(twice))
		}
	}
	for _, bad := range [][]byte{armored[:200], []byte("<html>Not found</html>"), {0x99, 0xff}} {
		if _, err := Parse(bad); err == nil {
			t.Errorf("%q passed for a key", bad)
		}
	}
}

func TestWhatIsAcceptedSurvivesARoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		noise := rapid.SliceOf(rapid.SampledFrom([]byte{0, 1, 2, 4, 0x98, 0x99, 0x9a, 0xb0, 0xb8, 0xc6, 0xce, 0xff})).Draw(t, "noise")
		keys, _ := Parse(append([]byte{0x98, 1, 4}, noise...))
		if again, err := Parse(Armor(Join(keys))); err != nil || !bytes.Equal(Join(again), Join(keys)) {
			t.Fatalf("%v became %v, %v", keys, again, err)
		}
	})
}
