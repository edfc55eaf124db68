"""This package makes a build's files live in a folder or a bucket, and guards what is there now."""
