"""This package holds the stages that turn rows into files, and the driver that runs them."""
