from sitemapsmith.cli.main import main

main()
