// Package pgjsonb is the returner that writes to PostgreSQL, in the tables of
// Salt's returner of that name. Only the server links it.
package pgjsonb

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/salt/returner"
)

const (
	// Check first, because CREATE fails for a user who may only insert, even if the tables exist.
	hasTables    = `SELECT to_regclass('jids') IS NOT NULL AND to_regclass('salt_returns') IS NOT NULL`
	createTables = `
		CREATE TABLE IF NOT EXISTS jids (jid varchar(255) PRIMARY KEY, load jsonb NOT NULL);
		CREATE TABLE IF NOT EXISTS salt_returns (
			fun varchar(50) NOT NULL, jid varchar(255) NOT NULL, return jsonb NOT NULL, id varchar(255) NOT NULL,
			success varchar(10) NOT NULL, full_ret jsonb NOT NULL, alter_time timestamptz DEFAULT now());
		CREATE INDEX IF NOT EXISTS idx_salt_returns_jid_id ON salt_returns (jid, id)`
	insertJob = `INSERT INTO jids (jid, load) VALUES ($1::jsonb->>'jid', $1::jsonb) ON CONFLICT DO NOTHING`
	// A record that is sent again, after a crash or a lost answer, adds no second row.
	insertReturn = `
		INSERT INTO salt_returns (fun, jid, return, id, success, full_ret, alter_time)
		SELECT left(r->>'fun', 50), r->>'jid', r->'return', r->>'id', (r->>'outcome' IN ('ok', 'changed', 'skipped'))::text, r,
			(r->>'_stamp')::timestamp AT TIME ZONE 'UTC'
		FROM (SELECT $1::jsonb AS r) AS given
		WHERE NOT EXISTS (
			SELECT FROM salt_returns WHERE jid = r->>'jid' AND id = r->>'id' AND full_ret->>'_stamp' = r->>'_stamp')`
	// maxBatch keeps a transaction well within returner.Timeout.
	maxBatch = 500
)

type options struct {
	Host     string `arg:"host,required"`
	Port     int    `arg:"port" default:"5432"`
	User     string `arg:"user" default:"salt"`
	Password string `arg:"pass,secret"`
	Database string `arg:"db" default:"salt"`
	Mode     string `arg:"sslmode" default:"prefer" choices:"disable,allow,prefer,require,verify-ca,verify-full"`
	Cert     string `arg:"sslcert"`
	Key      string `arg:"sslkey"`
	RootCert string `arg:"sslrootcert"`
}

type sink struct {
	config *pgx.ConnConfig
	conn   *pgx.Conn // nil until it is needed, and after an error
}

// Kind returns the returner's kind.
func Kind() returner.Kind { return returner.KindOf(newSink) }

func newSink(o *options, file string) (returner.Sink, error) {
	var text strings.Builder
	set := func(key, v string) {
		fmt.Fprintf(&text, "%s='%s' ", key, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(v))
	}
	for key, v := range map[string]string{"host": o.Host, "port": strconv.Itoa(o.Port), "user": o.User, "dbname": o.Database, "sslmode": o.Mode} {
		set(key, v)
	}
	for key, path := range map[string]string{"sslcert": o.Cert, "sslkey": o.Key, "sslrootcert": o.RootCert} {
		if path != "" {
			set(key, conf.Beside(file, path))
		}
	}
	config, err := pgx.ParseConfig(text.String())
	if err != nil {
		return nil, err
	}
	if o.Password != "" { // set apart, so that no error can quote it
		config.Password = o.Password
	}
	return &sink{config: config}, nil
}

func (s *sink) Send(ctx context.Context, load *value.Dict, records []*value.Dict) (sent int, err error) {
	for size := maxBatch; sent < len(records); {
		batch := records[sent:min(sent+size, len(records))]
		switch err := s.insert(ctx, load, batch); {
		case err == nil:
			sent += len(batch)
		case !isDataError(err):
			s.Close()
			return sent, err
		case len(batch) == 1:
			return sent, fmt.Errorf("%w: %w", returner.ErrRejected, err)
		default:
			size = 1 // to find the one at fault
		}
	}
	return sent, nil
}

// isDataError knows PostgreSQL's classes "data exception", "integrity constraint violation" and "program limit exceeded".
func isDataError(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (strings.HasPrefix(refusal.Code, "22") || strings.HasPrefix(refusal.Code, "23") || strings.HasPrefix(refusal.Code, "54"))
}

// withoutNUL rewrites JSON, since jsonb cannot hold that character.
var withoutNUL = strings.NewReplacer(`\\`, `\\`, `\u0000`, `\ufffd`)

func (s *sink) insert(ctx context.Context, load *value.Dict, records []*value.Dict) error {
	ctx, cancel := context.WithTimeout(ctx, returner.Timeout)
	defer cancel()
	if err := s.connect(ctx); err != nil {
		return err
	}
	batch, statement := new(pgx.Batch), insertJob
	for _, row := range append([]*value.Dict{load}, records...) {
		content, err := row.MarshalJSON()
		if err != nil {
			return err
		}
		batch.Queue(statement, withoutNUL.Replace(string(content)))
		statement = insertReturn
	}
	return s.conn.SendBatch(ctx, batch).Close() // one transaction
}

func (s *sink) connect(ctx context.Context) (err error) {
	if s.conn != nil {
		return nil
	}
	s.conn, err = pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		return err
	}
	var ready bool
	err = s.conn.QueryRow(ctx, hasTables).Scan(&ready)
	if err == nil && !ready {
		_, err = s.conn.Exec(ctx, createTables)
	}
	return err
}

func (s *sink) Close() {
	if s.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), returner.Timeout)
		defer cancel()
		_ = s.conn.Close(ctx) // it is closed whatever the error
		s.conn = nil
	}
}
