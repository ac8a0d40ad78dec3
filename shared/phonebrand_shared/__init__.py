"""What the gateway, the workers and the clients have in common."""
