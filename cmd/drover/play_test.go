package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// playFolder returns a folder with a local host and site.yml, and a way to read its files.
func playFolder(t *testing.T, playbook string) (dir string, read func(name string) string) {
	dir = t.TempDir()
	for name, text := range map[string]string{"hosts": "a ansible_connection=local\n", "site.yml": playbook, ".ansible.cfg": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir, func(name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name)) // a missing file differs from what is wanted
		return string(data)
	}
}

func TestResumeAsksBeforeItRepeatsWhatWasCutShort(t *testing.T) {
	const playbook = `
- hosts: a
  gather_facts: false
  tasks:
    - {shell: echo first | tee -a log, register: first, notify: pending}
    - shell: test {{ item }} = 1 -o -e go || { echo under''way; sleep 20; exit 1; }; echo {{ first.stdout }} {{ item }} >> log
      loop: [1, 2, 3]
  handlers:
    - {name: pending, shell: echo handler >> log}
`
	for name, cut := range map[string]func(*screen){
		"interrupted": func(s *screen) { s.answer("underway", "\x03"); s.end(130, "--resume") },
		"killed":      func(s *screen) { s.answer("underway", ""); _ = s.cmd.Process.Kill(); s.end(-1) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, read := playFolder(t, playbook)
			cut(onTerminal(t, dir, nil, "drover", "play", "site.yml", "--stream"))
			if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
				t.Fatal(err)
			}
			onTerminal(t, dir, nil, "drover", "play", "site.yml", "--resume").end(4, "may have run", "--in-doubt", "(item=2)")
			if got, want := read("log"), "first\nfirst 1\n"; got != want {
				t.Errorf("in doubt, the log is %q, not %q", got, want)
			}
			onTerminal(t, dir, nil, "drover", "play", "site.yml", "--resume", "--in-doubt", "repeat").end(0)
			if got, want := read("log"), "first\nfirst 1\nfirst 2\nfirst 3\nhandler\n"; got != want {
				t.Errorf("the log is %q, not %q", got, want)
			}
		})
	}
}

func TestStepAsksUntilToldToContinue(t *testing.T) {
	t.Parallel()
	dir, read := playFolder(t, `
- hosts: a
  gather_facts: false
  tasks:
    - {name: one, shell: echo one >> log}
    - {name: two, shell: echo two >> log}
    - {name: three, shell: echo three >> log}
    - {name: four, shell: echo four >> log}
`)
	s := onTerminal(t, dir, nil, "drover", "play", "site.yml", "--step")
	s.answer("TASK: one", "y\n")
	s.answer("TASK: two", "\n")
	s.answer("TASK: three", "c\n")
	s.end(0)
	if got := read("log"); got != "one\nthree\nfour\n" {
		t.Errorf("the log is %q", got)
	}
}

func TestPromptsConfirmHideAndHash(t *testing.T) {
	t.Parallel()
	dir, read := playFolder(t, `
- hosts: a
  gather_facts: false
  vars_prompt:
    - {name: colour, default: red, private: false}
    - {name: word, confirm: true}
    - {name: hashed, encrypt: md5_crypt, salt: saltsalt}
  tasks:
    - debug: {var: word}
    - copy: {content: "{{ colour }} {{ word }} {{ hashed }}", dest: answers}
`)
	s := onTerminal(t, dir, nil, "drover", "play", "site.yml")
	s.answer("colour [red]: ", "\n")
	s.answer("word: ", "swordfish\n")
	s.answer("confirm word: ", "swordfish\n")
	s.answer("hashed: ", "password\n")
	if seen := s.end(0); strings.Contains(seen, "swordfish") {
		t.Errorf("a private answer was shown:\n%s", seen)
	}
	if got := read("answers"); got != "red swordfish $1$saltsalt$qjXMvbEw8oaL.CzflDtaK/" {
		t.Errorf("the answers are %q", got)
	}
}

func TestCtrlCEndsAFilterThatCannotBeInterrupted(t *testing.T) {
	t.Parallel()
	dir, _ := playFolder(t, `
- hosts: a
  gather_facts: false
  tasks:
    - {name: hashing, debug: {msg: "{{ 'word' | password_hash('sha512', rounds=999999999) }}"}}
`)
	s := onTerminal(t, dir, nil, "drover", "play", "site.yml")
	s.answer("hashing", "\x03")
	s.end(130)
}
