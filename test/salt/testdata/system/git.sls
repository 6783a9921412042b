seed:
  cmd.run:
    - creates: /tmp/origin
    - env: {GIT_AUTHOR_DATE: 2020-01-01T00:00:00Z, GIT_COMMITTER_DATE: 2020-01-01T00:00:00Z}
    - name: |
        git config --global user.name a; git config --global user.email a@example.com
        git init -qb main /tmp/origin; cd /tmp/origin
        for n in 1 2 3; do echo $n >f; git add f; git commit -qm $n; git tag -am v v$n; done; git branch side v1
        for d in behind dirty dirty2 ahead ahead2 moved switch totag det; do git clone -q file:///tmp/origin /tmp/$d; done
        git -C /tmp/behind reset -q --hard v1; echo x >/tmp/dirty/f; echo x >/tmp/dirty2/f
        git -C /tmp/ahead commit -qm x --allow-empty; git -C /tmp/ahead2 commit -qm x --allow-empty
        git -C /tmp/moved remote set-url origin /tmp/elsewhere; mkdir /tmp/full /tmp/full2; touch /tmp/full/x /tmp/full2/x
{% for id, more in {
  'plain': '', 'branch': 'rev: side', 'tag': 'rev: v2', 'local': 'rev: side, branch: mine', 'shallow': 'depth: 1, rev: main', 'bare': 'bare: true',
  'behind': '', 'dirty': '', 'dirty2': 'force_reset: true', 'ahead': '', 'ahead2': 'force_reset: true', 'moved': '',
  'switch': 'rev: side, branch: side', 'totag': 'rev: v1, force_reset: true', 'full': '', 'full2': 'force_clone: true', 'norev': 'rev: none-such'}.items() %}
{{ id }}: {git.latest: [name: 'file:///tmp/origin', target: /tmp/{{ id }}, {{ more }}]}
{% endfor %}
cloned: {git.cloned: [name: /tmp/origin, target: /tmp/cloned]}
cloned-side: {git.cloned: [name: /tmp/origin, target: /tmp/cloned, branch: side]}
detached: {git.detached: [name: /tmp/origin, target: /tmp/detached, rev: v1]}
det: {git.detached: [name: /tmp/origin, target: /tmp/det, rev: v2]}
/tmp/new.git: git.present
/tmp/work: {git.present: [bare: false]}
a.b: {git.config_set: [value: 1, repo: /tmp/plain]}
a.c: {git.config_set: [multivar: [x, z], global: true, user: deploy]}
nowhere: {git.config_set: [name: a.b, value: x]}
look: {cmd.run: [name: 'for d in plain branch tag local behind dirty2 switch totag cloned det; do echo $d $(git -C /tmp/$d status -sb) $(cat /tmp/$d/f); done']}
ask: {module.run: [git.current_branch: [/tmp/plain], git.revision: [/tmp/plain, short: true], git.describe: [/tmp/plain], git.config_get: [a.b, cwd: /tmp/plain]]}
