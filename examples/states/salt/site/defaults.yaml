domain: example.com
port: 80
hosts: {}
