// The findings and pages as html_data.py packs them, and the search over them.

const SLOT = "\ufffc";
const AS_SHOWN = 0;
const UPPER_ESCAPES = 1;
const [END, NEXT_PIECE, FIRST_PIECE] = [0, 1, 2];

async function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

function joined({ pieces, codes }) {
  const urls = [];
  let [url, next] = ["", 0];
  for (const code of codes) {
    if (code === END) {
      urls.push(url);
      url = "";
    } else {
      url += pieces[code === NEXT_PIECE ? next++ : code - FIRST_PIECE];
    }
  }
  return urls;
}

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
  constructor({ findings, pages, urls, spellings, texts }) {
    Object.assign(this, { urls: joined(urls), spellings, texts });
    this.slots = texts.map((text) => text.split(SLOT).length - 1);
    this.findings = this.table(findings, "message");
    this.pages = this.table(pages, "verdict");
    this.foldedTexts = texts.map(fold);
    this.foldedUrls = this.urls.map(fold);
    // A Korean host name is shown in Hangul, but a browser copies it as xn--.
    this.otherSpellings = spellings.flatMap((exact, url) =>
      typeof exact === "string" ? [[url, fold(exact)]] : [],
    );
  }

  table(differences, messages) {
    const columns = { length: differences?.[messages].length ?? 0 };
    for (const [name, steps] of Object.entries(differences ?? {})) {
      const numbers = (columns[name] = Int32Array.from(steps));
      for (let row = 1; row < numbers.length; row++) numbers[row] += numbers[row - 1];
    }
    // Where in `named` the addresses of each row's message start.
    const starts = (columns.starts = new Int32Array(columns.length + 1));
    for (let row = 0; row < columns.length; row++) {
      starts[row + 1] = starts[row] + this.slots[columns[messages][row]];
    }
    return columns;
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

  namedBy(table, row) {
    return table.named.subarray(table.starts[row], table.starts[row + 1]);
  }

  // A message as its words and, between them, what `show` makes of each address.
  parts(table, column, row, show) {
    const named = this.namedBy(table, row);
    const words = this.texts[table[column][row]].split(SLOT);
    return words.flatMap((text, at) => (at < named.length ? [text, show(named[at])] : [text]));
  }

  // Which addresses and texts a search finds. A whole address that is known finds only itself.
  search(query) {
    const readings = readingsOf(query);
    const marks = (texts, fits) => {
      const found = new Uint8Array(texts.length);
      for (let at = 1; at < texts.length; at++) found[at] = fits(texts[at]);
      return found;
    };
    const markUrls = (fits) => {
      const found = marks(this.foldedUrls, fits);
      for (const [url, text] of this.otherSpellings) found[url] ||= fits(text);
      return found;
    };
    for (const text of /^\s*https?:\/\//i.test(query) ? readings : []) {
      const urls = markUrls((url) => url === text);
      if (urls.includes(1)) return { text, urls, texts: [], isExact: true };
    }
    for (const text of readings) {
      const fits = (other) => other.includes(text);
      const found = { text, urls: markUrls(fits), texts: marks(this.foldedTexts, fits) };
      if (found.urls.includes(1) || found.texts.includes(1)) return found;
    }
    return { text: readings[0], urls: [], texts: [] };
  }

  finds({ urls, texts }, row) {
    const { url, page, message, file, named, starts } = this.findings;
    if (urls[url[row]] || urls[page[row]] || texts[message[row]] || texts[file[row]]) return true;
    for (let at = starts[row]; at < starts[row + 1]; at++) if (urls[named[at]]) return true;
    return false;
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

