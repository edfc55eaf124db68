"""`build` takes sources through the pipeline to a folder or a bucket."""
