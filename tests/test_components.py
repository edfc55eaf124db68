import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from sitemapsmith.pipeline.clusters import Components
from sitemapsmith.policy.hreflang import Unions

NUMBERS = range(42)
pairs = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=25)


@given(st.lists(pairs, max_size=3))
def test_every_hash_goes_by_the_least_that_pairs_lead_to(parts):
    unions = Unions()
    for pair in (pair for part in parts for pair in part):
        unions.join(pair)
    least = [min(n for n in NUMBERS if unions.root(n) == unions.root(own)) for own in NUMBERS]
    schema = {"one": pl.UInt64, "other": pl.UInt64}
    components = Components(pl.DataFrame(part, schema, orient="row") for part in parts)
    hashes = pl.Series([*NUMBERS, None], dtype=pl.UInt64)
    assert components.roots(hashes).to_list() == [*least, None]
