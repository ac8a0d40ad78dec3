apiVersion: 1
providers:
  - name: phonebrand
    folder: phonebrand
    type: file
    options:
      path: /etc/grafana/dashboards
