"""What an entry looks like when it is written in the usual way, for both quick readers."""

import re
from collections.abc import Mapping
from itertools import permutations

from sitemapsmith.model.limits import EXTENSION_NS
from sitemapsmith.xml.videos import VIDEO_ATTRIBUTES, VIDEO_TAGS

SPACE = _S = r"[ \t\n]*+"
# No white space, and nothing that XML forbids.
URL = r'[^"<>\x00-\x20\x7f-\xa0\u1680\u2000-\u205f\u3000\ufffe\uffff]++'
# How each nested field starts.
NESTED_STARTS = {"alternates": "<xhtml:", "images": "<image:", "videos": "<video:"}

_ATTRIBUTES = ('rel="alternate"', 'hreflang="[A-Za-z0-9_-]++"', f'href="{URL}"')
_LINK = "|".join(r"[ \t\n]++".join(order) for order in permutations(_ATTRIBUTES))
_TEXT = r"[^<>\x00-\x08\x0b-\x1f\ufffe\uffff]*+"
_VIDEO = "".join(
    rf'(?:<video:{name}(?: {VIDEO_ATTRIBUTES.get(name, "allow_embed")}="{URL}")?+>'
    rf"{_TEXT}</video:{name}>{_S}){'*' if name == 'tag' else '?'}+"
    for name in VIDEO_TAGS
)
_EXTENSIONS = {
    "xhtml": rf"<xhtml:link[ \t\n]++(?:{_LINK}){_S}/>",
    "image": rf"<image:image>{_S}<image:loc>{URL}</image:loc>{_S}</image:image>",
    "video": rf"<video:video>{_S}{_VIDEO}</video:video>",
}
_WHOLE_CDATA = re.compile(r"><!\[CDATA\[([^<>\]]*+)\]\]>(?=</)")
_OTHER_REFERENCE = re.compile("&(?!amp;|lt;|gt;|quot;|apos;)")


def extension_forms(namespaces: Mapping[str, str]) -> dict[str, str]:
    """Only for the prefixes that the file declares: any other is not well-formed."""
    declared = (name for name in _EXTENSIONS if namespaces.get(name) == EXTENSION_NS[name])
    return {name: _EXTENSIONS[name] + _S for name in declared}


def plain_text(text: str) -> str | None:
    """With no reference but XML's own five, or else None.

    A CDATA section that is an element's whole value is unwrapped. Any other fits no form.
    """
    if "!" in text and "<![CDATA[" in text:  # one letter is found far sooner
        parts = _WHOLE_CDATA.split(text)
        parts[1::2] = [">" + value.replace("&", "&amp;") for value in parts[1::2]]
        text = "".join(parts)
    return None if "&" in text and _OTHER_REFERENCE.search(text) else text
