package tokens

import (
	"encoding/json"
	"testing"

	"example.com/drover/internal/server/signin"
	"example.com/drover/internal/trust"
)

func TestALoginWithoutAStampMatchesNoAccount(t *testing.T) {
	for row, isLogin := range map[string]bool{
		`{"user": "ann", "auth": "file", "creator": "ann", "creator_auth": "file"}`:                 true,
		`{"user": "ann", "auth": "file", "creator": "ann", "creator_auth": "file", "issued": true}`: false,
		`{"user": "ann", "auth": "file", "creator": "root"}`:                                        false,
	} {
		var stored token
		if err := json.Unmarshal([]byte(row), &stored); err != nil {
			t.Fatal(err)
		}
		if stored.isLogin() != isLogin || stored.proof().HoldsFor(&signin.Entry{Stamp: trust.Digest("a hash")}) {
			t.Errorf("%s: whether it is a login is %v", row, stored.isLogin())
		}
	}
}
