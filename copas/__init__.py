"""The `copas` command and a typed Python client."""
