seed: {cmd.run: [name: 'mkdir -p /tmp/src/app/bin; cd /tmp/src; echo 1 >app/f; echo 2 >app/bin/x; chmod 755 app/bin/x; echo 3 >loose; tar --sort=name --mtime=2020-01-01 -czf /tmp/app.tar.gz app; tar -cf /tmp/flat.tar loose; python3 -m zipfile -c /tmp/app.zip app/bin; cp /tmp/app.tar.gz /tmp/nameless; cp /tmp/app.tar.gz /srv/salt/files/', creates: /tmp/src]}
/tmp/x1: {archive.extracted: [source: /tmp/app.tar.gz]}
/tmp/x2: {archive.extracted: [source: salt://files/app.tar.gz, user: deploy, group: users, trim_output: 2]}
/tmp/x3: {archive.extracted: [source: /tmp/flat.tar]}
/tmp/x4: {archive.extracted: [source: /tmp/flat.tar, enforce_toplevel: false]}
/tmp/x5: {archive.extracted: [source: /tmp/app.zip]}
/tmp/x6: {archive.extracted: [source: /tmp/app.tar.gz, options: --strip-components=1, enforce_toplevel: false, user: deploy]}
/tmp/x7: {archive.extracted: [source: /tmp/app.tar.gz, if_missing: /tmp/src]}
/tmp/x9: {archive.extracted: [source: /tmp/nameless, archive_format: tar, options: z]}
/tmp/x10: {archive.extracted: [source: /tmp/app.tar.gz, source_hash: md5=00000000000000000000000000000000]}
/tmp/x11: {archive.extracted: [source: /tmp/none.tar]}
spoil: {cmd.run: [name: 'echo 9 >/tmp/x1/app/f; touch /tmp/x1/app/extra']}
kept: {archive.extracted: [name: /tmp/x1, source: /tmp/app.tar.gz]}
over: {archive.extracted: [name: /tmp/x1, source: /tmp/app.tar.gz, overwrite: true, clean: true]}
owner: {archive.extracted: [name: /tmp/x4, source: /tmp/flat.tar, enforce_toplevel: false, user: deploy]}
look: {cmd.run: [name: 'cd /tmp; find x[0-9]* -printf "%p %m %u %g\n" | sort | tr "\n" ,; cat x1/app/f']}
