package ssh

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/transport"
)

// options holds ssh_config keywords, in lower case, with their arguments. As in
// OpenSSH the first value wins, except for the keywords that add up.
type options map[string][]string

// formerKeywords has the present name of each keyword that was renamed.
var formerKeywords = map[string]string{
	"challengeresponseauthentication": "kbdinteractiveauthentication",
	"pubkeyacceptedkeytypes":          "pubkeyacceptedalgorithms",
	"hostbasedkeytypes":               "hostbasedacceptedalgorithms",
	"rsaminsize":                      "requiredrsasize",
	"keepalive":                       "tcpkeepalive",
}

func (o options) add(keyword string, arguments ...string) {
	keyword = cmp.Or(formerKeywords[keyword], keyword)
	switch {
	case keyword == "proxyjump" && o["proxycommand"] != nil, keyword == "proxycommand" && o["proxyjump"] != nil:
		// The first of the two wins.
	case keyword == "identityfile" || keyword == "certificatefile" || keyword == "sendenv":
		for _, argument := range arguments {
			o.extend(keyword, argument)
		}
	case o[keyword] == nil:
		o[keyword] = slices.Clone(arguments)
	}
}

func (o options) extend(keyword, argument string) {
	if pattern, removes := strings.CutPrefix(argument, "-"); removes && keyword == "sendenv" {
		o[keyword] = slices.DeleteFunc(o[keyword], func(name string) bool { return wildcardMatch(pattern, name) })
	} else if !slices.Contains(o[keyword], argument) {
		o[keyword] = append(o[keyword], argument)
	}
}

func (o options) text(keyword string) string { return strings.Join(o[keyword], " ") }

func (o options) is(keyword string, values ...string) bool {
	return slices.Contains(values, strings.ToLower(o.text(keyword)))
}

func (o options) on(keyword string) bool  { return o.is(keyword, "yes", "true") }
func (o options) off(keyword string) bool { return o.is(keyword, "no", "false") }

// The built-in client acts on these keywords, or loses nothing by ignoring them.
const handledKeywords = " hostname port user identityfile certificatefile identitiesonly identityagent forwardagent" +
	" userknownhostsfile globalknownhostsfile stricthostkeychecking hostkeyalias hashknownhosts proxyjump" +
	" connecttimeout serveraliveinterval serveralivecountmax addressfamily sendenv setenv batchmode" +
	" preferredauthentications pubkeyauthentication passwordauthentication kbdinteractiveauthentication" +
	" ciphers kexalgorithms macs hostkeyalgorithms pubkeyacceptedalgorithms casignaturealgorithms requiredrsasize" +
	" gssapiauthentication gssapikeyexchange gssapidelegatecredentials connectionattempts tag" +
	" gssapikexalgorithms gssapitrustdns gssapirenewalforcesrekey hostbasedacceptedalgorithms securitykeyprovider" +
	" controlmaster controlpath controlpersist compression loglevel tcpkeepalive ipqos protocol" +
	" addkeystoagent usekeychain ignoreunknown visualhostkey updatehostkeys checkhostip fingerprinthash escapechar" +
	" forwardx11 forwardx11trusted forwardx11timeout xauthlocation numberofpasswordprompts" +
	" requesttty useroaming rekeylimit obscurekeystroketiming enableescapecommandline warnweakcrypto "

// check returns an error if an option needs the system's ssh.
func (o options) check() error {
	for keyword := range o {
		if !strings.Contains(handledKeywords, " "+keyword+" ") && !o.is(keyword, "no", "false", "none") {
			return needsSystem("the SSH configuration sets %s", keyword)
		}
	}
	if !o.is("forwardagent", "", "yes", "true", "no", "false") {
		return needsSystem("ForwardAgent names a socket")
	}
	// A misspelling must not pass for the default.
	if !o.is("stricthostkeychecking", "", "yes", "true", "no", "false", "off", "ask", "accept-new") {
		return refused("StrictHostKeyChecking cannot be %q: use yes, ask, accept-new or no", o.text("stricthostkeychecking"))
	}
	return nil
}

// commandLine returns an endpoint as options of the ssh command. The host's own
// variables come first, so they win.
func commandLine(endpoint transport.Endpoint) ([]string, error) {
	extra, err := words.Split(endpoint.SSHArgs)
	if err != nil {
		return nil, refused("the SSH arguments %q: %w", endpoint.SSHArgs, err)
	}
	var args []string
	if endpoint.HostKeys != transport.HostKeysConfigured {
		args = append(args, "-o", "StrictHostKeyChecking="+string(endpoint.HostKeys))
	}
	if endpoint.Port != 0 {
		args = append(args, "-o", "Port="+strconv.Itoa(endpoint.Port))
	}
	if endpoint.User != "" {
		args = append(args, "-l", endpoint.User)
	}
	if endpoint.KeyFile != "" {
		args = append(args, "-i", endpoint.KeyFile)
	}
	return append(args, extra...), nil
}

// parseCommandLine also returns the file that -F names.
func parseCommandLine(args []string) (o options, configPath string, err error) {
	o = options{}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if len(arg) < 2 || arg[0] != '-' {
			return nil, "", needsSystem("the SSH arguments include %s", arg)
		}
		// Switches may lead up to one flag that takes a value, as in -Cp 22.
		at := strings.IndexAny(arg+"o", "oplicmJFP")
		if err := o.addSwitches(arg[1:at]); err != nil {
			return nil, "", err
		} else if at == len(arg) {
			continue
		}
		flag, argument := arg[at], arg[at+1:]
		if argument == "" && len(args) == 0 {
			return nil, "", refused("the SSH argument %s needs a value", arg)
		} else if argument == "" {
			argument, args = args[0], args[1:]
		}
		switch flag {
		case 'F':
			configPath = argument
		case 'o':
			line, err := parseDirective(argument)
			if err != nil {
				return nil, "", err
			}
			o.add(line.keyword, line.arguments...)
		default:
			o.add(map[byte]string{'p': "port", 'l': "user", 'i': "identityfile", 'c': "ciphers", 'm': "macs", 'J': "proxyjump", 'P': "tag"}[flag], argument)
		}
	}
	return o, configPath, nil
}

func (o options) addSwitches(letters string) error {
	for _, letter := range letters {
		switch letter {
		case 'A':
			o.add("forwardagent", "yes")
		case 'K':
			o.add("gssapiauthentication", "yes")
			o.add("gssapidelegatecredentials", "yes")
		case 'k':
			o.add("gssapidelegatecredentials", "no")
		case 'a':
			o.add("forwardagent", "no")
		case '4':
			o.add("addressfamily", "inet")
		case '6':
			o.add("addressfamily", "inet6")
		case 'C', 'q', 'v', 'x', 'T', 't':
		default:
			return needsSystem("the SSH arguments include -%c", letter)
		}
	}
	return nil
}

func (o options) number(keyword string, otherwise int) (int, error) {
	if o[keyword] == nil {
		return otherwise, nil
	}
	n, err := strconv.Atoi(o.text(keyword))
	if err != nil || n < 0 {
		return 0, needsSystem("the SSH option %s has the value %q", keyword, o.text(keyword)) // it knows "1m30s"
	}
	return n, nil
}

// wildcardMatch is OpenSSH's pattern matching, which knows only * and ?.
func wildcardMatch(pattern, text string) bool {
	p, t, star, resume := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			star, resume = p, t
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == text[t]):
			p, t = p+1, t+1
		case star >= 0:
			resume++
			p, t = star, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// listMatch reports whether text matches one of the patterns, and none that begins with "!".
func listMatch(patterns []string, text string) bool {
	matched := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if wildcardMatch(pattern, text) {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}
