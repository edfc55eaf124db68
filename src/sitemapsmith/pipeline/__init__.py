"""One way through: clean, merge, judge, link, shard, render. `driver` joins the stages."""
