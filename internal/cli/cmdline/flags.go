package cmdline

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Seconds is a flag that gives a length of time as a whole number.
type Seconds struct{ *time.Duration }

func (s Seconds) String() string { return strconv.Itoa(int(s.Seconds())) }

func (Seconds) Type() string { return "seconds" }

func (s Seconds) Set(text string) error {
	count, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return errors.New("it must be a whole number of seconds")
	}
	*s.Duration = time.Duration(count) * time.Second
	return nil
}

// HostCount is a flag that narrows a run to a number of hosts. Zero is refused, as it stands for no narrowing.
type HostCount struct{ Count *int }

func (h HostCount) String() string { return strconv.Itoa(*h.Count) }

func (HostCount) Type() string { return "int" }

func (h HostCount) Set(text string) error {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return errors.New("it must be a whole number, 1 or more; to run on every host, leave the flag out")
	}
	*h.Count = count
	return nil
}

// NonEmpty is a flag that restricts a run, such as --limit. It refuses an empty value,
// which is most often a script's unset variable and would lift the restriction.
type NonEmpty struct {
	pflag.Value
	// Lenient takes "" for no flag at all.
	Lenient bool
}

func (n NonEmpty) Set(text string) error {
	meansNone := n.Lenient && text == ""
	if strings.Trim(text, " \t\r\n,") == "" && !meansNone {
		return errors.New("it is empty; give it a value, or leave the flag out")
	}
	return n.Value.Set(text)
}

// Duration is a flag that gives a length of time with a unit, or in seconds.
type Duration struct{ *time.Duration }

func (Duration) Type() string { return "time" }

func (s Duration) String() string {
	if *s.Duration == 0 {
		return "0" // which help leaves out
	}
	return s.Duration.String()
}

func (s Duration) Set(text string) (err error) {
	scale := time.Duration(1)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		text, scale = number+"h", 24
	} else if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 || parsed > math.MaxInt64/scale {
		return errors.New("it must be a length of time, such as 90s, 15m, 2h or 7d")
	}
	*s.Duration = parsed * scale
	return nil
}

// Choice is a flag that takes one of a few words.
type Choice struct {
	Chosen  *string
	Allowed []string
}

func (c Choice) String() string { return *c.Chosen }

func (c Choice) Type() string { return strings.Join(c.Allowed, "|") }

func (c Choice) Set(text string) error {
	if !slices.Contains(c.Allowed, text) {
		return fmt.Errorf("it must be one of %s", strings.Join(c.Allowed, ", "))
	}
	*c.Chosen = text
	return nil
}

// ChoiceFlag adds a flag that takes one of the allowed words, and completes them.
func ChoiceFlag(cmd *cobra.Command, chosen *string, name, usage string, allowed ...string) {
	cmd.Flags().Var(Choice{chosen, allowed}, name, usage)
	CompleteFlag(cmd, name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// CompleteFlag sets how the shell completes the value of a flag.
func CompleteFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // the flag is misspelt
	}
}
