"""Small untidy sites, in which duplicates, chains and conflicts are likely."""

from hypothesis import strategies as st

from sitemapsmith import Page

paths = st.builds(
    "{}{}{}{}".format,
    st.sampled_from(["", "", "http://example.com"]),
    st.sampled_from(["/", "/en/", "/ko/", "/ja/"]),
    st.sampled_from(["", "a", "b", "한", "%ed%95%9c", "q?a=1&b='"]),
    st.sampled_from(["", "", "#top"]),
)
codes = st.sampled_from(["en", "ko", "ja", "en_GB", "jp", "x-default"])
pages = st.lists(
    st.builds(
        Page,
        paths,
        lastmod=st.sampled_from([None, "2025-03-09", "2025-03-09T23:00:00-05:00", "2025/3/10"]),
        lang=st.none() | codes,
        group=st.none() | st.integers(1, 4),
        section=st.sampled_from([None, None, None, "a", "b"]),
        priority=st.sampled_from([None, 0.5, 1]),
        alternates=st.just({}) | st.dictionaries(codes, paths, max_size=3),
        images=st.lists(st.sampled_from(["/1.png", "/2.png"]), max_size=2),
    ),
    min_size=1,
    max_size=14,
)
options = st.fixed_dictionaries(
    {},
    optional={
        "locales": st.just({"en": "/en/", "ko": "/ko/"}),
        "x_default": st.just("en"),
        "max_urls": st.integers(1, 5),
        "max_bytes": st.integers(2000, 4000),
        "split_by_language": st.just(True),
    },
)
