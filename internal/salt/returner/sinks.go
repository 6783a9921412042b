package returner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"syscall"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/sys/process"
)

// file appends a line of JSON for each record.
type file struct {
	Path string `arg:"filename" default:"/var/log/salt/events"`
}

func newFile(f *file, beside string) (Sink, error) {
	f.Path = conf.Beside(beside, f.Path)
	return f, nil
}

// Send opens the file each time, so that it can be rotated.
func (f *file) Send(_ context.Context, _ *value.Dict, records []*value.Dict) (int, error) {
	var lines []byte
	for _, record := range records {
		line, err := record.MarshalJSON()
		if err != nil {
			return 0, err
		}
		lines = append(append(lines, line...), '\n')
	}
	out, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return 0, err
	}
	defer out.Close()
	before, err := out.Stat()
	if err != nil || !before.Mode().IsRegular() {
		return 0, fmt.Errorf("%s is not a regular file", f.Path)
	}
	_, err = out.Write(lines)
	if err == nil {
		err = out.Sync()
	}
	if err != nil {
		return 0, errors.Join(err, out.Truncate(before.Size())) // or a full disk would leave half a line
	}
	return len(records), nil
}

func (*file) Close() {}

// webhook posts each record as JSON.
type webhook struct {
	URL     string      `arg:"url,required"`
	Headers *value.Dict `arg:"headers"`

	login download.Login
}

func newWebhook(w *webhook, _ string) (Sink, error) {
	u, err := url.Parse(w.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("url must begin with http:// or https://, and name a host")
	}
	password, _ := u.User.Password()
	w.login = download.Login{User: u.User.Username(), Password: password, Eager: true}
	return w, nil
}

func (w *webhook) Send(ctx context.Context, _ *value.Dict, records []*value.Dict) (int, error) {
	return each(records, func(record *value.Dict) error { return w.post(ctx, record) })
}

// post uses the modules' client, so that it trusts a CA that was installed after this process started.
func (w *webhook) post(ctx context.Context, record *value.Dict) error {
	body, err := record.MarshalJSON()
	if err != nil {
		return err
	}
	header := download.Header{{Name: "Content-Type", Value: "application/json"}, {Name: "User-Agent", Value: "drover"}}
	for name, v := range w.Headers.Fields() {
		header.Set(name, value.Str(v))
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	response, err := download.Do(ctx, download.Request{
		URL: w.URL, Env: process.Inherit(nil), Method: http.MethodPost, Header: header, Login: w.login, NoNetrc: true,
		Body: io.NewSectionReader(bytes.NewReader(body), 0, int64(len(body))),
		// A redirect would turn the POST into a GET, whose success means nothing.
		Redirects: download.FollowNone,
	})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch code := response.Status; {
	case code/100 == 2:
		return nil
	case code == http.StatusBadRequest, code == http.StatusRequestEntityTooLarge, code == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w with status %d", ErrRejected, code)
	}
	return fmt.Errorf("the webhook answered with status %d", response.Status)
}

func (*webhook) Close() {}
