site:
  hosts:
    blog: {}
    shop: {port: 8443}
