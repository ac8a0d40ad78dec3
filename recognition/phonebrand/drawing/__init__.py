"""Pictures for people to look at. None carries metadata or a serial number."""
