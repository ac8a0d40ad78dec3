# Serves the trained `paper` model in PAPER_MODEL. The first worker to load it promotes it.

x-paper: &paper
  build:
    args: {PRESET: paper}
  volumes:
    - type: bind
      source: ${PAPER_MODEL:?the folder that `phonebrand train --preset paper` wrote}
      target: /model
      read_only: true
      bind: {create_host_path: false}

services:
  detect:
    <<: *paper
    command: [phonebrand, worker, detect, --metrics-port, "9100", --model, /model]

  embed:
    <<: *paper
    build:
      args: {PRESET: paper, FRAMEWORK: tensorflow}
    command: [phonebrand, worker, embed, --metrics-port, "9100", --model, /model]

  read:
    <<: *paper
    command: [phonebrand, worker, read, --metrics-port, "9100", --model, /model]
