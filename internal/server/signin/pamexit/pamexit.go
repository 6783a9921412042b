// Package pamexit holds the exit codes by which drover-pam answers the server.
package pamexit

const (
	// Granted comes with the account's name, as the last line of stdout.
	Granted = 0
	// Denied is neither 1 nor 2, which a program that crashes may leave.
	Denied = 10
	// OutOfOrder comes with the reason on stderr. Any other code means the same.
	OutOfOrder = 11
)

// AccountOnly follows the service. The helper then takes a user alone, and applies only the service's `account` rules.
const AccountOnly = "account"
