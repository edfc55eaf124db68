import pytest
from sites import as_files
from support import site_folder


@pytest.fixture(params=["folder", "crawl"])
def source_of(request, serve):
    """Makes a source of pages, by their paths: once as a folder, and once as a live site."""
    if request.param == "folder":
        return lambda pages: site_folder(as_files(pages))
    return lambda pages: serve(dict(pages)).url
