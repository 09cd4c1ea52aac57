global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files: [alerts.yaml]

# The alerts and the dashboard select by these job names. A name resolves to every replica.
scrape_configs:
  - job_name: kithguard-gateway
    dns_sd_configs: [{names: [gateway], type: A, port: 8080}]
  - job_name: kithguard-detector
    dns_sd_configs: [{names: [detector], type: A, port: 8080}]
  - job_name: kithguard-registry
    dns_sd_configs: [{names: [registry], type: A, port: 8080}]
  - job_name: kithguard-trainer
    dns_sd_configs: [{names: [trainer], type: A, port: 8080}]
  - job_name: kithguard-vllm
    dns_sd_configs: [{names: [vllm], type: A, port: 8000}]
