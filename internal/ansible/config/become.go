package config

// BecomeDefaults holds what one become method uses unless a task or a host says otherwise.
type BecomeDefaults struct{ User, Exe, Flags, Password string }

// BecomeFor returns the settings of a method, in which its own section wins over privilege_escalation.
func (c *Config) BecomeFor(method string) BecomeDefaults {
	switch method {
	case "sudo":
		return BecomeDefaults{c.SudoUser, c.SudoExe, c.SudoFlags, c.SudoPassword}
	case "su":
		return BecomeDefaults{c.SuUser, c.SuExe, c.SuFlags, c.SuPassword}
	case "doas":
		return BecomeDefaults{c.DoasUser, c.DoasExe, c.DoasFlags, c.DoasPassword}
	}
	return BecomeDefaults{User: c.BecomeUser, Exe: c.BecomeExe, Flags: c.BecomeFlags}
}

// SetBecomeUser overrides the user of every method, as a flag does.
func (c *Config) SetBecomeUser(user string) {
	c.BecomeUser = user
	c.SudoUser = user
	c.SuUser = user
	c.DoasUser = user
}
