// The filter, which lives in the address, and all that follows it.

const FIRST_ROWS = 10; // all of these are printed, and the style hides most on a screen
const ROWS_ON_SCREEN = 3;
const FOUND_ROWS = 30;
const MORE_ROWS = 200;
const PAGE_CARDS = 5;

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const number = (count) => count.toLocaleString("en");
const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);

const { words, csv } = JSON.parse(one("#settings").textContent);
const data = new Data(await unpack(one("#data").textContent));
const { findings, pages, texts } = data;
const lists = all(".findings").map((node) => ({ node, ...node.dataset, rows: [], shown: 0 }));
const query = one("#query");
const boxes = all("#filter [type=checkbox]");
let isTyping = false;

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function link(url) {
  const address = data.exact(url);
  if (!/^https?:\/\//i.test(address)) return element("span", data.urls[url]);
  return Object.assign(element("a", data.urls[url]), { href: address });
}

function countsOf(rows) {
  return fill(words.counts, { findings: number(rows.length), pages: number(data.countPages(rows)) });
}

function findingItem(row) {
  const { url, page, file, line, cause, is_link: isLink, list } = findings;
  const item = element("li");
  if (url[row]) item.append(element("span", link(url[row])));
  item.append(element("span", ...data.parts(findings.message[row], link)));
  if (isLink[row] && !data.addressesIn(findings.message[row]).includes(page[row])) {
    item.append(element("span", `${words.onPage}: `, link(page[row])));
  }
  if (cause[row] && !lists[list[row]].node.closest("details")) {
    item.append(element("span", fill(words.cause, { rule: texts[cause[row]] })));
  }
  const place = texts[file[row]] + (line[row] ? `:${line[row]}` : "");
  if (place !== data.urls[page[row]]) item.append(element("small", place));
  return item;
}

function showRows(list, count) {
  const { node, rows } = list;
  one("ul", node).append(...rows.slice(list.shown, count).map(findingItem));
  list.shown = Math.min(count, rows.length);
  const visible = node.classList.contains("longer") ? list.shown : ROWS_ON_SCREEN;
  one("[data-action=more]", node).hidden = visible >= rows.length;
  const left = rows.length - list.shown;
  one(".unprinted", node).textContent = left ? fill(words.unprinted, { count: number(left) }) : "";
}

function showList(list, isNarrowed) {
  const { node, rows } = list;
  const details = node.closest("details");
  (details ?? node).hidden = !rows.length;
  node.classList.toggle("longer", isNarrowed);
  one(".count", node).textContent = countsOf(rows);
  if (details) {
    details.open = isNarrowed;
    one("summary .count", details).textContent = number(rows.length);
  }
  one("ul", node).replaceChildren();
  list.shown = 0;
  showRows(list, isNarrowed ? FOUND_ROWS : FIRST_ROWS);
}

function pageCard(row, isAlone) {
  const card = one("#page").content.cloneNode(true);
  const url = pages.page[row];
  const counts = new Map();
  for (let at = 0; at < findings.length; at++) {
    const list = findings.page[at] === url && lists[findings.list[at]];
    if (list) counts.set(list.title, (counts.get(list.title) ?? 0) + 1);
  }
  const faults = [...counts].map(([title, count]) => element("div", `${title} (${number(count)})`));
  const fields = {
    listed: [pages.is_listed[row] ? words.yes : words.no],
    status: pages.status[row] ? [pages.status[row]] : null,
    verdict: pages.verdict[row] ? data.parts(pages.verdict[row], link) : [words.notChecked],
    canonical: pages.canonical[row] ? [link(pages.canonical[row])] : null,
    language: pages.language[row] ? [texts[pages.language[row]]] : null,
    languages: [texts[pages.languages[row]].replaceAll(" ", ", ") || words.none],
    findings: faults.length ? faults : [words.none],
  };
  one("h3", card).append(link(url));
  for (const [name, content] of Object.entries(fields)) {
    const node = one(`[data-field=${name}]`, card);
    if (content) node.append(...content);
    else node.parentNode.remove();
  }
  const only = one("[data-field=only]", card);
  only.href = `#${new URLSearchParams({ q: data.exact(url) })}`;
  only.parentNode.hidden = isAlone;
  return card;
}

function showPages(found) {
  const rows = [];
  for (let row = 0; found && row < pages.length; row++) {
    if (found.urls[pages.page[row]]) rows.push(row);
  }
  const length = (row) => data.urls[pages.page[row]].length;
  const shortest = rows.sort((a, b) => length(a) - length(b)).slice(0, PAGE_CARDS);
  const more = rows.length - shortest.length;
  one("#pages").hidden = !rows.length;
  one("#pages > div").replaceChildren(...shortest.map((row) => pageCard(row, !!found.isExact)));
  one("#pages > p").textContent = more ? fill(words.morePages, { count: number(more) }) : "";
}

function readFilter() {
  const given = new URLSearchParams(location.hash.slice(1));
  const names = (key) => (given.get(key) ?? "").split(" ").filter(Boolean);
  return { q: given.get("q") ?? "", hide: names("hide"), rules: names("rules"), links: names("links") };
}

function applyFilter() {
  const { q, hide, rules, links } = readFilter();
  const found = q.trim() ? data.search(q) : null;
  const pair = links.length ? texts.indexOf(links.join(" ")) : null;
  const isNamed = lists.map(({ rule, title }) => found && (rule === found.text || fold(title) === found.text));
  const isAsked = lists.map(({ rule }) => !rules.length || rules.includes(rule));
  for (const list of lists) list.rows = [];
  for (let row = 0; row < findings.length; row++) {
    const list = findings.list[row];
    const fits = isAsked[list] && (pair === null || findings.languages[row] === pair);
    if (fits && (!found || isNamed[list] || data.finds(found, row))) lists[list].rows.push(row);
  }
  if (query.value !== q) query.value = q;
  for (const box of boxes) {
    const own = lists.filter((list) => list.severity === box.value);
    one(".count", box.parentNode).textContent = number(own.reduce((sum, list) => sum + list.rows.length, 0));
    box.checked = !hide.includes(box.value);
    if (!box.checked) for (const list of own) list.rows = [];
  }

  const isNarrowed = Boolean(found || rules.length || links.length);
  const isFiltered = isNarrowed || hide.length > 0;
  for (const list of lists) showList(list, isNarrowed);
  for (const article of all("#problems article")) {
    article.hidden = !lists.some((list) => list.rows.length && article.contains(list.node));
  }
  showPages(found);
  const rows = lists.flatMap((list) => list.rows);
  const said = [countsOf(rows)];
  if (links.length) said.unshift(fill(words.links, { source: links[0], target: links[1] }));
  if (found) said.unshift(fill(words.search, { text: found.text }));
  one("#status").textContent = said.join(" ");
  one("#nothing").hidden = rows.length > 0;
  one("[data-action=clear]").hidden = !isFiltered;
  document.body.classList.toggle("filtered", isFiltered);
}

// A run of keystrokes is one step for the Back button.
function changeFilter(changes, isKeystroke = false) {
  const entries = Object.entries({ ...readFilter(), ...changes });
  const given = entries.map(([key, value]) => [key, [value].flat().join(" ")]);
  const address = `#${new URLSearchParams(given.filter(([, value]) => value))}`;
  history[isKeystroke && isTyping ? "replaceState" : "pushState"](null, "", address);
  isTyping = isKeystroke;
  applyFilter();
}

function csvOf(rows) {
  const cell = (value) => {
    if (typeof value === "number") return value || "";
    const isFormula = csv.formulaStarts.some((start) => value.startsWith(start));
    return `"${isFormula ? "'" : ""}${value.replaceAll('"', '""')}"`;
  };
  const lines = rows.map((row) => {
    const record = {
      ...lists[findings.list[row]],
      url: data.exact(findings.url[row]),
      readable_url: data.urls[findings.url[row]],
      message: data.parts(findings.message[row], (url) => data.urls[url]).join(""),
      page: data.exact(findings.page[row]),
      file: texts[findings.file[row]],
      line: findings.line[row],
      cause: texts[findings.cause[row]],
    };
    return csv.columns.map((name) => cell(record[name])).join(",");
  });
  return `\ufeff${[csv.columns.join(","), ...lines].join("\r\n")}\r\n`;
}

const actions = {
  more(list) {
    const wasLonger = list.node.classList.contains("longer");
    const next = wasLonger ? list.shown : ROWS_ON_SCREEN;
    list.node.classList.add("longer");
    showRows(list, wasLonger ? list.shown + MORE_ROWS : FOUND_ROWS);
    one(`li:nth-child(${next + 1}) a`, list.node)?.focus();
  },
  copy(list, button) {
    const { url, page, is_link: isLink } = findings;
    const addresses = list.rows.map((row) => {
      const own = isLink[row] ? page[row] : url[row];
      return own ? data.exact(own) : texts[findings.file[row]];
    });
    // Unlike navigator.clipboard, this also works where the report is served without https.
    const write = (event) => {
      event.clipboardData.setData("text/plain", [...new Set(addresses)].join("\n"));
      event.preventDefault();
    };
    document.addEventListener("copy", write, { once: true });
    if (document.execCommand("copy")) {
      button.dataset.label ??= button.textContent;
      button.textContent = words.copied;
      setTimeout(() => (button.textContent = button.dataset.label), 1500);
    }
  },
  download(list) {
    const rows = list ? list.rows : lists.flatMap((each) => each.rows);
    const href = URL.createObjectURL(new Blob([csvOf(rows)], { type: "text/csv" }));
    Object.assign(element("a"), { href, download: `${list?.rule ?? "findings"}.csv` }).click();
  },
  clear() {
    changeFilter({ q: "", hide: [], rules: [], links: [] });
    query.focus();
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]");
  if (button) actions[button.dataset.action](lists.find(({ node }) => node.contains(button)), button);
});
query.addEventListener("input", () => changeFilter({ q: query.value, rules: [], links: [] }, true));
query.addEventListener("change", () => (isTyping = false));
one("#filter").addEventListener("submit", (event) => event.preventDefault());
for (const box of boxes) {
  box.addEventListener("change", () => {
    changeFilter({ hide: boxes.filter((each) => !each.checked).map((each) => each.value) });
  });
}
addEventListener("hashchange", () => {
  isTyping = false;
  applyFilter();
  if (location.hash.length > 1) {
    one("#status").focus({ preventScroll: true });
    one("#status").scrollIntoView();
  }
});

applyFilter();
document.body.classList.add("ready");
