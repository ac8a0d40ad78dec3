"""A typed client for the gateway."""

from phonebrand_shared.client.jobs import Client
from phonebrand_shared.client.transport import GatewayError

__all__ = ["Client", "GatewayError"]
