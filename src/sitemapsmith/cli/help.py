"""The help of `build` groups its many options by task."""

import click

# An option that is in none of these stands under the last.
_TASKS = {
    "Everyday": "base_url out locales x_default exclude include keep robots dry_run strict report",
    "Cleaning URLs and dates": "trailing_slash keep_params drop_params timezone date_order",
    "Tables and databases": "columns where sheet encoding query verify",
    "Pages of a folder or a crawl": "lastmod content state images documents drop_html "
    "ignore_canonical",
    "Crawling": "max_pages max_depth concurrency rate timeout headers auth allow_partial "
    "ignore_robots render render_wait chromium",
    "Files and their addresses": "name link_sitemaps files_url profile max_urls max_bytes gzip "
    "split_by_language stylesheet",
    "Scheduled jobs and buckets": "only_section changes form allow_shrink cache_control acl",
    "Other": "",
}


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = (option for option in self.get_params(ctx) if isinstance(option, click.Option))
        records = {option.name: option.get_help_record(ctx) for option in options}
        for task, names in _TASKS.items():
            with formatter.section(task):
                chosen = [records.pop(name) for name in names.split() or list(records)]
                formatter.write_dl(list(filter(None, chosen)))
