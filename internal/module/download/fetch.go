package download

import (
	"context"
	"io"

	"example.com/drover/internal/resource/download"
)

// Request is the client's request.
type Request = download.Request

// To writes the content of a URL to w.
func To(ctx context.Context, w io.Writer, r Request) error { return download.To(ctx, w, r) }
