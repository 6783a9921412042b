seed:
  cmd.run:
    - runas: deploy
    - creates: /home/deploy/origin
    - env: &dates {GIT_AUTHOR_DATE: '2020-01-01T00:00:00Z', GIT_COMMITTER_DATE: '2020-01-01T00:00:00Z'}
    - name: |
        git config --global user.name a; git config --global user.email a@example.com
        git init -qb main origin; cd origin; echo 1 >f; git add f; git commit -qm 1; git tag old
        for d in plain shallow edited forced; do git clone -q file:///home/deploy/origin ../$d; done; git clone -q --bare file:///home/deploy/origin ../bare
        echo 2 >f; git commit -qam 2; echo x >../edited/f; echo x >../forced/f
{% for id, more in {'plain': '', 'shallow': 'depth: 1, rev: main', 'edited': '', 'forced': 'force_reset: remote-changes', 'bare': 'bare: true'}.items() %}
{{ id }}: {git.latest: [name: 'file:///home/deploy/origin', target: /home/deploy/{{ id }}, user: deploy, {{ more }}]}
{% endfor %}
tag: {cmd.run: [name: git tag new; git tag -d old, cwd: /home/deploy/origin, runas: deploy, unless: git rev-parse new]}
tags: {git.latest: [name: 'file:///home/deploy/origin', target: /home/deploy/plain, user: deploy]}
zone: {timezone.system: [name: Europe/Oslo]}
look: {cmd.run: [name: 'cd /home/deploy; cat plain/f edited/f forced/f; ls plain/.git/refs/tags; stat -c %U plain/f; readlink /etc/localtime']}
