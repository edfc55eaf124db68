"""This package holds the adapters for Django and Spark."""
