global:
  # The rules need at least two samples a minute.
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: snowflake
    authorization:
      credentials_file: /etc/prometheus/snowflake-token
    static_configs:
      - targets: ["10.0.0.1:7609", "10.0.0.2:7609", "10.0.0.3:7609"]
