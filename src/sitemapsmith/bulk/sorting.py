from sitemapsmith.bulk.pile import Pile

sorted_frames, sorted_pile = Pile.sorted_frames, Pile.sort  # MOVED: they are methods now
