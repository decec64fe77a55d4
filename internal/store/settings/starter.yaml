# Godspeed's settings. Every key is optional: remove a "# " to use one.
# A project can have its own in .godspeed/settings.yaml.
# API keys go in .env beside this file, as NAME=value.

# model: ollama/qwen3:4b
# permission_mode: normal  # strict, normal, auto or yolo
# max_cost_usd: 5  # stop a session at this cost

# permissions:
#   deny:
#     - "shell(terraform apply*)"
#   allow:
#     - "shell(go test *)"

# Hosts that commands may reach without asking.
# network:
#   allow:
#     - example.com
