apiVersion: 1
datasources:
  # Grafana overwrites any data source of the same name.
  - name: crawld
    uid: crawld
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    jsonData:
      timeInterval: 15s
