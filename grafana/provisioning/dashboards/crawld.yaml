apiVersion: 1
providers:
  - name: crawld
    type: file
    options:
      path: /var/lib/grafana/dashboards/crawld
