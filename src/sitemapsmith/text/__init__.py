"""This package handles text as it is published and shown: escapes, secrets and wording."""
