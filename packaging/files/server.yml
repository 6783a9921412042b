# The settings of drover-server.service, which needs none of them.
# All are in /usr/share/doc/drover/reference/config-yml.md. A change takes a restart.

# interface: 192.0.2.10                 # where agents connect; the default is every address
# advertise: [drover.example.com:4555]  # what join tokens tell them
# file_roots: {base: [/srv/drover]}
# pillar_roots: {base: [/srv/pillar]}
