"""`check` sends a sitemap through the pipeline of a build, and reports what that would change.

`run` has the steps. `audit` reads the site's pages for `--pages`, `folder` looks at what lies
beside a sitemap, and `own_lines` finds the line of a faulty link. The rules themselves are in
`rules`, and the forms of the report in `reports`.
"""
