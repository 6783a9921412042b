package returner

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
)

// maxSyslogRecord leaves room for the header in the 8 KiB at which rsyslog cuts a message.
const maxSyslogRecord = 7 << 10

// syslog does without log/syslog, whose calls have no deadline.
type syslog struct {
	Level    string `arg:"level" default:"LOG_INFO"`
	Facility string `arg:"facility" default:"LOG_USER"`
	Tag      string `arg:"tag" default:"drover"`
	Address  string `arg:"address" default:"/dev/log"`

	network  string
	priority int
}

func newSyslog(s *syslog, _ string) (Sink, error) {
	number := func(names, name string) int {
		return slices.Index(strings.Split(names, " "), strings.TrimPrefix(strings.ToUpper(name), "LOG_"))
	}
	level := number("EMERG ALERT CRIT ERR WARNING NOTICE INFO DEBUG", s.Level)
	facility := number("KERN USER MAIL DAEMON AUTH SYSLOG LPR NEWS UUCP CRON AUTHPRIV FTP NTP AUDIT CONSOLE CLOCK "+
		"LOCAL0 LOCAL1 LOCAL2 LOCAL3 LOCAL4 LOCAL5 LOCAL6 LOCAL7", s.Facility)
	if level < 0 || facility < 0 {
		return nil, fmt.Errorf("level and facility must be syslog's, such as LOG_INFO and LOG_LOCAL0, and are %s and %s", s.Level, s.Facility)
	}
	s.network, s.priority = "unixgram", facility<<3|level
	if !strings.HasPrefix(s.Address, "/") {
		s.network, s.Address, _ = strings.Cut(s.Address, "://")
		if _, _, err := net.SplitHostPort(s.Address); err != nil || s.network != "udp" && s.network != "tcp" {
			return nil, errors.New("address must be the path of a socket, udp://HOST:PORT or tcp://HOST:PORT")
		}
	}
	return s, nil
}

func (s *syslog) Send(ctx context.Context, _ *value.Dict, records []*value.Dict) (int, error) {
	conn, err := (&net.Dialer{Timeout: Timeout}).DialContext(ctx, s.network, s.Address)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	origin := s.Tag
	if host, err := os.Hostname(); err == nil && s.network != "unixgram" {
		origin = host + " " + s.Tag
	}
	return each(records, func(record *value.Dict) error {
		line, err := fitted(record)
		if err == nil {
			err = conn.SetWriteDeadline(time.Now().Add(Timeout))
		}
		if err == nil {
			_, err = fmt.Fprintf(conn, "<%d>%s %s: %s\n", s.priority, time.Now().Format(time.Stamp), origin, line)
		}
		return err
	})
}

// fitted leaves out the long fields of a long record, so that what arrives is still JSON.
func fitted(record *value.Dict) ([]byte, error) {
	line, err := record.MarshalJSON()
	for _, field := range []string{"return", "fun_args", "metadata"} {
		if len(line) > maxSyslogRecord && record.Has(field) {
			record = record.Clone()
			record.Set(field, "(too long for syslog)")
			line, err = record.MarshalJSON()
		}
	}
	if len(line) > maxSyslogRecord {
		return nil, fmt.Errorf("%w: it is too long for syslog", ErrRejected)
	}
	return line, err
}

func (*syslog) Close() {}
