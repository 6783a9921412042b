{% from tpldir ~ '/map.jinja' import site with context %}
{% set out = salt['environ.get']('PWD') ~ '/out' %}

folder:
  file.directory:
    - name: {{ out }}

{% for name, host in site.hosts.items() %}
{{ name }}.conf:
  file.managed:
    - name: {{ out }}/{{ name }}.conf
    - source: salt://site/files/site.conf.jinja
    - template: jinja
    - context:
        server_name: {{ name }}.{{ site.domain }}
        port: {{ host.get('port', site.port) }}
    - require:
      - file: folder
    - onchanges_in:
      - cmd: report
{% endfor %}

report:
  cmd.run:
    - name: echo A real formula would reload nginx here.
