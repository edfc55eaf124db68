"""The version stands apart, so that any layer can import it."""

__version__ = "0.3.0.dev0"
