apiVersion: 1
providers:
  - {name: kithguard, type: file, options: {path: /etc/dashboards}}
