package download

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// openFile answers a file URL.
func openFile(target *address) (*Response, error) {
	if target.host != "" && !strings.EqualFold(target.host, "localhost") && target.host != "127.0.0.1" {
		return nil, fmt.Errorf("a file URL cannot name the host %s: begin its path with a third slash", target.host)
	}
	file, err := os.Open(Unescape(target.path + target.query))
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	header := Header{{"Content-Length", strconv.FormatInt(info.Size(), 10)}}
	return &Response{Header: header, Body: file, URL: target.String()}, nil
}
