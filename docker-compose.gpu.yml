# Puts the stages that run a network on this host's first NVIDIA GPU, which they share.

x-on-gpu: &on-gpu
  build:
    args: {DEVICE: cuda}
  deploy:
    resources:
      reservations:
        devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

services:
  locate: *on-gpu
  detect: *on-gpu
  embed: *on-gpu
  read: *on-gpu
