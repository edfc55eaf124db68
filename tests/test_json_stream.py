"""The stream reads what `json.loads` reads, and refuses the rest in the same words."""

import io
import json
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from sitemapsmith.text.json_stream import JsonStream

TEXTS = st.text('a가"\\,]}\n', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers(-(2**63), 2**63) | st.floats(allow_nan=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=5,
)
DOCUMENTS = st.fixed_dictionaries(
    {"list": st.lists(VALUES), "object": st.dictionaries(TEXTS, VALUES), "other": VALUES}
)


def streamed(data):
    stream, found = JsonStream(io.BytesIO(data)), {}
    for name in stream.names():
        if name == "list":
            found[name] = [item for items in stream.items() for item in items]
        elif name == "object":
            found[name] = {key: value for run in stream.members() for key, value in run.items()}
        else:
            found[name] = stream.value()
    stream.end()
    return found


def outcome(read, data):
    try:
        return read(data)
    except ValueError as error:
        return str(error)


@given(
    DOCUMENTS,
    st.sampled_from([None, 1]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([1, 40, 10_000]),
    st.data(),
)
def test_whole_and_cut_documents(document, indent, encoding, piece_bytes, data):
    text = json.dumps(document, indent=indent, ensure_ascii=False)
    cut = text[: data.draw(st.integers(2, len(text)))]
    with patch("sitemapsmith.text.json_stream.PIECE_BYTES", piece_bytes):
        assert streamed(text.encode(encoding)) == document
        for damaged in ((cut + end).encode(encoding) for end in ("", "x" * 50)):
            assert outcome(streamed, damaged) == outcome(json.loads, damaged)
