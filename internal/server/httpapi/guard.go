package httpapi

import (
	"net/http"

	"example.com/drover/internal/protocol/api"
)

// Guarded keeps other sites from using a browser that is signed in, and from showing, framing or caching what it is sent.
func Guarded(next http.Handler) http.Handler {
	forgeries := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if forgeries.Check(r) != nil {
			Refuse(w, api.Forbidden, "a page of another site may not use this server")
			return
		}
		next.ServeHTTP(w, r)
	})
}
