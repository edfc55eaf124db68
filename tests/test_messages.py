"""Messages are values: they survive a column whole, and no decision goes by their words."""

import pickle

import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from support import BASE

from sitemapsmith import UsageError, build
from sitemapsmith.bulk.messages import filled, packed, text_value, unpacked, worded
from sitemapsmith.text.messages import ENGLISH, Message

CATALOGUE = {"{a} before {b}, {count:time}": "{count} / {b} / {a} / {b}"}
TEXTS = st.text(st.sampled_from("a{}b한\n\x02\x03\x04$1"), max_size=6)
MESSAGES = st.recursive(
    st.just(Message("plain")),
    lambda inner: st.builds(
        lambda a, b, count: Message("{a} before {b}, {count:time}", a=a, b=b, count=count),
        TEXTS | inner,
        TEXTS | inner,
        st.integers(-5, 5000),
    ),
    max_leaves=4,
)


@given(st.lists(MESSAGES | st.none(), max_size=5), st.sampled_from([ENGLISH, CATALOGUE]))
def test_a_column_gives_the_words_of_each_message(messages, catalogue):
    column = pl.Series([message and packed(message) for message in messages], dtype=pl.String)
    assert [text and unpacked(text) for text in column] == messages
    assert worded(column, catalogue).to_list() == [m and m.worded(catalogue) for m in messages]


def test_values_that_differ_by_row():
    rows = pl.DataFrame({"url": ["/a", "/b\x1f", None], "why": packed(Message("gone"))})
    message = filled(Message("{url} is {why}"), url=text_value(pl.col("url")), why=pl.col("why"))
    words = worded(rows.select(message).to_series(), {"gone": "lost"})
    assert words.to_list() == ["/a is lost", r"/b\x1f is lost", None]


def test_words_from_a_column_hide_secrets():
    message = Message("{url}, and then {other}", url="/?password=hunter2", other="/b")
    (words,) = worded(pl.Series([packed(message)]), ENGLISH)
    assert words == "/?password=***, and then /b"


def test_an_error_keeps_its_message_on_the_way_from_another_process():
    error = pickle.loads(pickle.dumps(UsageError(Message("{count:row}", count=1200))))
    assert (str(error), error.message) == ("1,200 rows", Message("{count:row}", count=1200))


def test_a_results_dict_holds_only_plain_text():
    result = build(["/a?utm_source=x"], BASE, out="public", dry_run=True)
    assert type(result.to_dict()["notes"][0]["example"]["message"]) is str
