from sitemapsmith.inputs.file_probes import FileProbes as FileProbes  # MOVED
