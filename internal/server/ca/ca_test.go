package ca

import (
	"crypto/x509"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestCertificatesRenewThemselvesUnderOnePin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "authority.pem")
		a, err := Open(path, []string{"drover.example"})
		if err != nil {
			t.Fatal(err)
		}
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(a.PEM())
		for range 40 {
			issued, _ := a.certificate(nil)
			if _, err := issued.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "drover.example"}); err != nil {
				t.Fatal(err)
			}
			time.Sleep(lifetime / 3)
		}
		if again, _ := Open(path, nil); again.Pin() != a.Pin() {
			t.Error("the pin has changed")
		}
	})
}
