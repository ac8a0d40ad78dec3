global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: phonebrand
    dns_sd_configs:
      - names: [phonebrand-parts]  # every gateway, worker and sweeper in docker-compose.yml
        type: A
        port: 9100
