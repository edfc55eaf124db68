"""`build`: sources through the pipeline to a folder or a bucket."""

from contextlib import ExitStack
from pathlib import Path

from sitemapsmith.clean.site import SiteLike
from sitemapsmith.jobs.destination import Destination, is_inside
from sitemapsmith.jobs.inputs import is_remote, require_site, split_source
from sitemapsmith.jobs.source_set import SourceSet
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import BuildOptions
from sitemapsmith.model.results import BuildResult
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.files import STDIN


def run_build(source: object, site: SiteLike, options: BuildOptions) -> BuildResult:
    locations, records = split_source(source)
    paths = [location for location in locations if not is_remote(location) and location != STDIN]
    if options.publish.report and any(is_inside(options.publish.report, path) for path in paths):
        report = options.publish.report
        raise UsageError(f"--report {report} is, or lies in, a source. Put it elsewhere.")
    folders = [path for path in paths if Path(path).is_dir()]
    out = str(options.publish.out or (*folders, "public")[0])
    Choice(options.tables)  # a fault in --where is refused before anything is read

    with Destination(out, options.publish, options.layout) as destination, ExitStack() as stack:
        if any(is_inside(path, out) for path in paths):
            # A build that appends to the live sitemap must not read it while another one writes.
            destination.lock()
        sources = SourceSet(site, options, stack, destination)
        sources.open(locations, records)
        found, batches = require_site(sources.site), sources.batches()
        order = options.tables.date_order
        result = destination.build(found, order, options.progress, lambda p: p.tables(batches))
        if sources.sites and result.published:
            sources.sites.published()
        return result
