// The findings and pages as html_data.py writes them, and the search over them.

const AS_SHOWN = 0;
const UPPER_ESCAPES = 1;

async function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

// The columns of one table, from all the batches that have a part of it.
function tableIn(batches, name) {
  const parts = batches.map((batch) => batch[name]).filter(Boolean);
  const names = Object.keys(parts[0] ?? {});
  const table = Object.fromEntries(names.map((key) => [key, [].concat(...parts.map((part) => part[key]))]));
  return { ...table, length: table.page?.length ?? 0 };
}

// A message is a list of numbers: those of its words and of its addresses, by turns.
const isAddress = (at) => at % 2 === 1;

// The same text for every way to escape, compose or capitalize an address.
function fold(text) {
  if (text.includes("%")) {
    text = text.replace(/(?:%[0-9a-f]{2})+/gi, (escapes) => {
      try {
        return decodeURIComponent(escapes);
      } catch {
        return escapes;
      }
    });
  }
  return text.normalize("NFC").toLowerCase().replace(/^https?:\/\/(?:www\.)?/, "");
}

// What someone may have meant by the text, the likeliest first.
function readingsOf(text) {
  const whole = text.trim();
  const page = whole.replace(/(?!^)#.*/s, "");
  const path = page.replace(/(?!^)\?.*/s, "");
  const bare = path.replace(/(?!^)\/(?:index\.html?)?$/, "");
  // An address that was cut off may end inside a letter's escapes.
  const uncut = whole.replace(/(?:%e[0-9a-f](?:%[89ab][0-9a-f])?)?(?:%[0-9a-f]?)?$/i, "");
  return [...new Set([whole, page, path, bare, `${bare}/`, uncut].map(fold))].filter(Boolean);
}

class Data {
  constructor(batches) {
    for (const name of ["urls", "spellings", "texts"]) {
      this[name] = [].concat(...batches.map((batch) => batch[name]));
    }
    this.findings = tableIn(batches, "findings");
    this.pages = tableIn(batches, "pages");
    this.foldedTexts = this.texts.map(fold);
    this.foldedUrls = this.urls.map(fold);
    // A Korean host name is shown in Hangul, but a browser copies it as xn--.
    this.otherSpellings = this.spellings.flatMap((exact, url) =>
      typeof exact === "string" ? [[url, fold(exact)]] : [],
    );
  }

  exact(url) {
    const spelling = this.spellings[url];
    if (typeof spelling === "string") return spelling;
    if (spelling === AS_SHOWN) return this.urls[url];
    return this.urls[url].replace(/[^\0-\x7f]+/g, (letters) => {
      const escapes = encodeURIComponent(letters);
      return spelling === UPPER_ESCAPES ? escapes : escapes.toLowerCase();
    });
  }

  addressesIn(message) {
    return message.filter((_, at) => isAddress(at));
  }

  // A message as its words and, between them, what `show` makes of each address.
  parts(message, show) {
    return message.map((part, at) => (isAddress(at) ? show(part) : this.texts[part]));
  }

  // Which addresses and texts a search finds. A whole address that is known finds only itself.
  search(query) {
    const readings = readingsOf(query);
    const flags = (texts, fits) => {
      const found = new Uint8Array(texts.length);
      for (let at = 1; at < texts.length; at++) found[at] = fits(texts[at]);
      return found;
    };
    const flagUrls = (fits) => {
      const found = flags(this.foldedUrls, fits);
      for (const [url, text] of this.otherSpellings) found[url] ||= fits(text);
      return found;
    };
    for (const text of /^\s*https?:\/\//i.test(query) ? readings : []) {
      const urls = flagUrls((url) => url === text);
      if (urls.includes(1)) return { text, urls, texts: [], isExact: true };
    }
    for (const text of readings) {
      const fits = (other) => other.includes(text);
      const found = { text, urls: flagUrls(fits), texts: flags(this.foldedTexts, fits) };
      if (found.urls.includes(1) || found.texts.includes(1)) return found;
    }
    return { text: readings[0], urls: [], texts: [] };
  }

  finds({ urls, texts }, row) {
    const { url, page, message, file } = this.findings;
    if (urls[url[row]] || urls[page[row]] || texts[file[row]]) return true;
    return message[row].some((part, at) => (isAddress(at) ? urls[part] : texts[part]));
  }

  countPages(rows) {
    const seen = new Uint8Array(this.urls.length);
    let count = 0;
    for (const row of rows) {
      const page = this.findings.page[row];
      if (page && !seen[page]) count += seen[page] = 1;
    }
    return count;
  }
}

