package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/server/ca"
)

// natsServer is NATS with TLS and nothing else. It leaves its address and pin in a folder.
func natsServer(args []string) error {
	issuer, err := ca.Open(filepath.Join(args[0], "authority.pem"), nil)
	if err != nil {
		return err
	}
	options := &natsserver.Options{Host: "127.0.0.1", Port: -1, TLSConfig: issuer.TLS(), TLSTimeout: 60, NoLog: true, NoSigs: true}
	server, err := natsserver.NewServer(options)
	if err != nil {
		return err
	}
	server.Start()
	if !server.ReadyForConnections(time.Minute) {
		return errors.New("NATS did not start")
	}
	if err := os.WriteFile(filepath.Join(args[0], "address"), []byte(server.Addr().String()+" "+issuer.Pin()), 0o600); err != nil {
		return err
	}
	select {}
}

func connect(dir string) (*nats.Conn, error) {
	content, err := os.ReadFile(filepath.Join(dir, "address"))
	if err != nil {
		return nil, err
	}
	address, pin, _ := strings.Cut(string(content), " ")
	return nats.Connect(address, nats.Secure(trust.Pinned(&pin)), nats.Timeout(time.Minute))
}

// natsClients each answer on a subject of their own, until the process is killed.
func natsClients(args []string) error {
	for first, i := number(args[1]), 0; i < number(args[2]); i++ {
		conn, err := connect(args[0])
		if err == nil {
			_, err = conn.Subscribe(fmt.Sprint("host", first+i), func(m *nats.Msg) { _ = m.Respond([]byte("true")) }) // the ping counts the answers
		}
		if err != nil {
			return err
		}
	}
	select {}
}

// natsPing sends each client one request, and waits for every reply.
func natsPing(args []string) error {
	conn, err := connect(args[0])
	if err != nil {
		return err
	}
	count := number(args[1])
	replies := make(chan *nats.Msg, count)
	_, err = conn.ChanSubscribe("replies", replies)
	for i := 0; i < count && err == nil; i++ {
		err = conn.PublishRequest(fmt.Sprint("host", i), "replies", []byte("test.ping"))
	}
	for timeout := time.After(20 * time.Second); count > 0 && err == nil; count-- {
		select {
		case reply := <-replies:
			if string(reply.Data) != "true" {
				err = errors.New("a client is not there yet")
			}
		case <-timeout:
			err = fmt.Errorf("%d replies are missing", count)
		}
	}
	return err
}
