package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/trust"
)

// SignIn is one login, by `drover login` or by the flags of Salt's programs.
type SignIn struct {
	*App
	api.Login
	Pin string
}

// Run signs in, and asks for what the flags have left out. With save, later commands use the login.
func (s *SignIn) Run(ctx context.Context, address api.Address, save bool) (*api.Session, error) {
	saved, err := api.LoadSaved()
	if err != nil {
		return nil, err
	}
	if address.Dir+address.Server == "" {
		address.Dir, address.Server = saved.Dir, saved.Server
	}
	place := address.Place()
	if place.Server != "" {
		place.Pin, err = s.choosePin(ctx, address, saved.Pins[place.Server])
		if err != nil {
			return nil, err
		}
		saved.Pins[place.Server] = place.Pin
	}
	client, err := api.NewClient(place)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if s.User == "" {
		s.User, err = s.Input(ctx, "username: ", false)
	}
	if s.Password == "" && err == nil {
		s.Password, err = s.Input(ctx, "password: ", true)
	}
	if err != nil {
		return nil, err
	}
	session, err := client.SignIn(ctx, s.Login)
	if err != nil || !save {
		return session, err
	}
	saved.Dir = place.Dir
	saved.Server = place.Server
	saved.Token = session.Token
	return session, saved.Save()
}

// choosePin returns the pin to trust, and asks the user if none is known, so that no password goes to an unverified server.
func (s *SignIn) choosePin(ctx context.Context, address api.Address, known string) (string, error) {
	if token, err := trust.ParseToken(trust.API, address.Token); err == nil {
		known = cmp.Or(known, token.Pin)
	}
	if pin := cmp.Or(trust.NormalPin(s.Pin), trust.NormalPin(os.Getenv("DROVER_PIN")), known); pin != "" {
		return pin, nil
	}
	offered, err := api.OfferedPin(ctx, address.Server)
	if err != nil {
		return "", err
	}
	doubt := fmt.Sprintf("%s has the pin %s. `drover keys pin` on the server shows the right one", address.Server, offered)
	if s.Terminal() == nil {
		return "", errors.New(doubt + ": give that as --pin, or in DROVER_PIN")
	}
	answer, err := s.Terminal().Ask(ctx, doubt+".\nIs it the same? [y/N] ", false)
	if err == nil && !strings.HasPrefix(strings.ToLower(strings.TrimSpace(answer)), "y") {
		err = errors.New("the server was not trusted, so no password was sent")
	}
	return offered, err
}
