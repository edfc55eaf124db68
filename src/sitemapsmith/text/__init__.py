"""Escapes, secrets and wording: text as it is published and shown."""
