"""`run_build` opens the sources and the destination, and sends the one to the other."""

from contextlib import ExitStack

from sitemapsmith.clean.site import SiteLike
from sitemapsmith.inputs.lists import is_stored, split_source
from sitemapsmith.inputs.source_set import SourceSet
from sitemapsmith.jobs.build.destination import Destination
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import BuildOptions, StrPath
from sitemapsmith.model.results import BuildResult
from sitemapsmith.publish.store import Store
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.files import STDIN
from sitemapsmith.text.messages import Message
from sitemapsmith.web.bucket_paths import any_path, is_inside


def run_build(
    source: object, site: SiteLike, out: StrPath | Store | None, options: BuildOptions
) -> BuildResult:
    locations, records = split_source(source)
    paths = [location for location in locations if is_stored(location) and location != STDIN]
    for flag, file in options.publish.files.items():
        if any(is_inside(file, path) for path in paths):
            raise UsageError(
                Message(
                    "{flag} {file} is, or lies in, a source. Put it elsewhere.",
                    flag=flag,
                    file=file,
                )
            )
    folders = [path for path in paths if any_path(path).is_dir()]
    Choice(options.tables)  # a fault in --where is refused before anything is read

    destination = Destination(
        out or next(iter(folders), "public"),
        options.publish,
        options.layout,
        standing=options.standing,
        timeout=options.http.timeout,
    )
    with destination, ExitStack() as stack:
        destination.sources.has_the_output = any(is_inside(destination.out, f) for f in folders)
        if any(is_inside(path, destination.out) for path in paths):
            # A build that appends to the live sitemap must not read it while another one writes.
            destination.lock()
        sources = SourceSet(site, options, stack, destination)
        sources.open(locations, records)
        found, batches = sources.required_site(), sources.batches()
        if destination.section:
            batches = destination.section.batches(batches, found, destination.turn)
        order = options.tables.date_order
        result = destination.build(found, order, options.progress, lambda p: p.tables(batches))
        if sources.sites and result.published:
            sources.sites.published()
        return result
