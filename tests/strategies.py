"""Pages with every extension, and untidy sites in which duplicates and conflicts are likely."""

from datetime import date

from hypothesis import strategies as st

from sitemapsmith import News, Page, Video

VIDEO = Video(
    "/썸네일.jpg", "A <b> & \x07c", "About", "/v.mp4?a=1&b=2", "/player", 60, "2030-01-01", 4.5, 10,
    date(2025, 3, 9), ["x", "y"], True, "allow KR JP", False, "Shop", "/shop", "deny tv", False,
)  # fmt: skip
RICH = [
    Page(
        "/it's?a=1&b=2",
        "2025-03-09",
        "ko",
        1,
        None,
        "daily",
        0.5,
        images=["/사진 1.png", "//cdn.example.net/b.png"],
    ),
    Page("/en/a", "2025-03-09T01:02:03Z", "en", 1, videos=[VIDEO]),
    Page("/news", news=News("신문", "ko-KR", date(2025, 3, 9), "제목")),
]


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
