package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/resource/file/managed"
)

func snapshot(t *testing.T, dir string) (listing string) {
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		s := managed.Peek(path, false)
		listing += fmt.Sprintln(path, s.Inode, s.Mode, s.Size, s.Modified)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

// play runs steps in a new folder, for which @ stands. Each is a dry run
// first, which must change nothing and give the same answer.
func play(t *testing.T, agent module.Agent, steps []moduletest.Step) (dir string) {
	t.Helper()
	dir = managed.RealPath(t.TempDir())
	place := strings.NewReplacer("@@", "@@", "@", dir).Replace // a diff has @@
	for _, step := range steps {
		one := []moduletest.Step{{place(step[0]), place(step[1])}}
		before := snapshot(t, dir)
		moduletest.Steps(t, saltFunctions(), module.Call{Agent: agent, Check: true}, one)
		if snapshot(t, dir) != before {
			t.Errorf("the dry run of %s changed something", step[0])
		}
		moduletest.Steps(t, saltFunctions(), module.Call{Agent: agent}, one)
	}
	return dir
}

func TestContent(t *testing.T) {
	play(t, nil, []moduletest.Step{
		{"file.read|@/f", `failed: Path not found`},
		{"file.read|@", `failed: not a regular file`},
		{"file.write|@/f|01|a=b", `failed: Unsupported parameters`},
		{"file.write|@/$PATH|x", `changed 'Wrote 1 lines to "@/$PATH"'`},
		{"file.write|@/f|01|x", `changed 'Wrote 2 lines to "@/f"'`},
		{"file.write|@/f|args=['01', a=b]", `changed 'Wrote 2 lines to "@/f"'`},
		{"file.write|@/f|args=['01', a=b]", `'Wrote 2 lines to "@/f"'`},
		{"file.set_mode|@/f|640", `changed '0640'`},
		{"file.set_mode|@/f|0640", `'0640'`},
		{"file.set_mode|@/f|999", `failed: mode`},
		{"file.append|@/f|true", `changed 'Wrote 1 lines to "@/f"'`},
		{"file.prepend|@/f|top", `changed 'Prepended 1 lines to "@/f"'`},
		{"file.read|@/f", `'top\n01\na=b\ntrue\n'`},
		{"file.contains|@/f| a=b ", `True`},
		{"file.contains|@/nosuch|a", `False`},
		{"file.contains_regex|@/f|^01$", `True`},
		{"file.search|@/f|^TRUE", `False`},
		{"file.search|@/f|^TRUE|[IGNORECASE, MULTILINE]", `True`},
		{"file.search|@/f|^true|0", `False`},
		{"file.search|@/f|(", `failed: pattern`},
		{"file.search|@/f|a|flags=LOUD", `failed: Invalid re flag`},
		{"file.search|@/nosuch|a|ignore_if_missing=True", `False`},
		{`file.replace|@/f|^(a)=.*|\1=c`, `changed '--- \n+++ \n@@ -1,4 +1,4 @@\n top\n 01\n-a=b\n+a=c\n true\n'`},
		{`file.replace|@/f|^(a)=.*|\1=c`, `''`},
		{"file.read|@/f.bak", `'top\n01\na=b\ntrue\n'`},
		{"file.get_mode|@/f.bak", `'0640'`},
		{"file.replace|@/f|^k|v|append_if_not_found=True|show_changes=False|backup=False", `changed True`},
		{"file.replace|@/f|^k|v|append_if_not_found=True|show_changes=False", `False`},
		{"file.replace|@/f|t|x|dry_run=True|show_changes=False", `True`},
		{`file.replace|@/f|\n\Z||show_changes=False|backup=.old`, `changed True`},
		{"file.append|@/f|w", `changed 'Wrote 1 lines to "@/f"'`},
		{"file.read|@/f", `'top\n01\na=c\ntrue\nv\nw\n'`},
		{"file.get_mode|@/f", `'0640'`},
		{"file.readdir|@", `['.', '..', '$PATH', 'f', 'f.bak', 'f.old']`},
		{"file.touch|@/empty", `changed True`},
		{"file.get_hash|@/empty|md5", `'d41d8cd98f00b204e9800998ecf8427e'`},
		{"file.get_sum|@/empty|crc", `failed: Invalid hash type`},
		{"file.check_hash|@/empty|da39a3ee5e6b4b0d3255bfef95601890afd80709", `True`},
		{"file.check_hash|@/f|file_hash=md5=d41d8cd98f00b204e9800998ecf8427e", `False`},
	})
}

func TestTrees(t *testing.T) {
	uid, gid := fmt.Sprint(os.Getuid()), fmt.Sprint(os.Getgid())
	dir := play(t, nil, []moduletest.Step{
		{"file.mkdir|@/a/b|mode=750", `changed True`},
		{"file.mkdir|@/a/b", `True`},
		{"file.get_mode|@/a", `'0750'`},
		{"file.makedirs|@/a/b/f", `"Directory '@/a/b' already exists"`},
		{"file.makedirs|@/a/c/", `changed None`},
		{"file.write|@/a/b/f.LOG|text", `changed 'Wrote 1 lines to "@/a/b/f.LOG"'`},
		{"file.touch|@/a/b/f.LOG|1000|2000", `changed True`},
		{"file.mkdir|@/a/b/f.LOG", `failed: not a folder`},
		{"file.chown|@/a|" + uid + "|" + gid, `None`},
		{"file.chgrp|@/a|no-such-group", `failed: Group does not exist`},
		{"file.get_uid|@/a", uid},
		{"file.symlink|b|@/a/l", `changed True`},
		{"file.symlink|b|@/a/l", `True`},
		{"file.symlink|c|@/a/l", `failed: force=True`},
		{"file.symlink|c|@/a/l|True", `changed True`},
		{"file.symlink|c|@/a/b|True", `failed: not a symlink`},
		{"file.readlink|@/a/l|True", `'@/a/c'`},
		{"file.directory_exists|@/a/l", `True`},
		{"file.file_exists|@/a/l", `False`},
		{"file.copy|@/a|@/z", `failed: recurse=True`},
		{"file.copy|@/a|@/a/b/in|True", `failed: inside the other`},
		{"file.copy|@/a|@/a/b/in|/appended/by/check_cmd", `failed: inside the other`},
		{"file.copy|@/a|@/z|recurse=false", `failed: recurse=True`},
		{"file.copy|@/a/b|@/a|True|True", `failed: inside the other`},
		{"file.copy|@/a|@/z|True", `changed True`},
		{"file.is_link|@/z/l", `True`},
		{"file.get_mode|@/z/b", `'0750'`},
		{"file.find|@/z|maxdepth=1", `['@/z', '@/z/b', '@/z/c', '@/z/l']`},
		{"file.find|@/?|iname=*.log|mtime=1w3d|size=5|grep=^text|owner=" + uid + "|print=path,mtime", `[['@/a/b/f.LOG', 2000], ['@/z/b/f.LOG', 2000]]`},
		{"file.find|@/z|type=f|mtime=-1", `[]`},
		{"file.find|@/z|type=f|size=+1k", `[]`},
		{"file.find|@/z|mindepth=1|regex=[bl]|print=name", `['b', 'l']`},
		{"file.find|@/z|size=big", `failed: invalid size`},
		{"file.link|@/a/b/f.LOG|@/h", `changed True`},
		{"file.link|@/a/b/f.LOG|@/h", `True`},
		{"file.rename|@/h|@/g", `changed True`},
		{"file.move|@/g|@/z", `changed {'result': True, 'comment': "'@/g' moved to '@/z'"}`},
		{"file.read|@/z/g", `'text\n'`},
		{"file.rmdir|@/z", `failed: not empty`},
		{"file.rmdir|@/z/c", `changed True`},
		{"file.remove|z", `failed: must be absolute`},
		{"file.remove|@/z", `changed True`},
		{"file.remove|@/z", `False`},
	})
	run := func(words ...string) *value.Dict {
		return moduletest.Function(t, saltFunctions(), &module.Call{}, words...).Dict("return")
	}
	moduletest.Expect(t, run("file.stats", dir+"/a/b/f.LOG", "md5"), "type", "file", "size", 5, "mtime", 2000.0, "sum", "e1cbb0c3879af8347246f12c559a86b5")
	moduletest.Expect(t, run("file.stats", dir+"/a/l", "follow_symlinks=False"), "type", "link", "target", dir+"/a/c")
	moduletest.Expect(t, run("file.grep", dir+"/a/b/f.LOG", "TEX", "-i", "-n"), "stdout", "1:text", "retcode", 0)
	moduletest.Expect(t, run("file.grep", dir+"/a/b/f.LOG", "--version"), "stdout", "", "retcode", 1)
}

func TestAPipeIsNotRead(t *testing.T) {
	pipe := t.TempDir() + "/pipe"
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	moduletest.Steps(t, saltFunctions(), module.Call{}, []moduletest.Step{
		{"file.get_hash|" + pipe, `failed: not a regular file`},
		{"file.copy|" + pipe + "|" + pipe + "2", `failed: not a file, folder or link`},
	})
}

func TestFetching(t *testing.T) {
	play(t, &moduletest.Agent{Files: map[string]string{":x/motd": "base", "dev:x/motd": "dev"}}, []moduletest.Step{
		{"cp.get_file_str|salt://x/motd?saltenv=dev", `'dev'`},
		{"cp.get_file_str|x/motd", `failed: neither an absolute path nor a salt://`},
		{"cp.get_file|salt://nosuch|@/f", `failed: salt://nosuch not found in saltenv`},
		{"cp.get_file|salt://x/motd|@/d/", `failed: makedirs=True`},
		{"cp.get_file|salt://x/motd|@/d/|makedirs=True", `changed '@/d/motd'`},
		{"cp.get_file|salt://x/motd|@/d", `'@/d/motd'`},
		{"cp.get_file|salt://x/motd|@/d/motd|dev", `changed '@/d/motd'`},
		{"file.read|@/d/motd", `'dev'`},
		{"file.readdir|@/d", `['.', '..', 'motd']`},
	})
	play(t, nil, []moduletest.Step{{"cp.get_file|salt://x|@/f", `failed: needs the host's agent`}})
}

type cutOff struct{ moduletest.Agent }

func (c *cutOff) Roots() module.Roots { return c }

func (*cutOff) Open(context.Context, string, string) (io.ReadCloser, error) {
	return io.NopCloser(io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errors.New("link lost")))), nil
}

func TestABrokenTransferLeavesTheOldFile(t *testing.T) {
	play(t, &cutOff{}, []moduletest.Step{
		{"file.write|@/f|old", `changed 'Wrote 1 lines to "@/f"'`},
		{"cp.get_file|salt://x|@/f", `failed: link lost`},
		{"file.read|@/f", `'old\n'`},
		{"file.readdir|@", `['.', '..', 'f']`},
	})
}
