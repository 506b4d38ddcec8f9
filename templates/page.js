// Sorts, filters and compares a page's table, and in the dashboard follows the history.
// Text from the history only ever becomes text nodes and attributes.
"use strict";
const ROWS = 100, LINES = 300;
const isLive = document.documentElement.hasAttribute("data-live");
const state = new URLSearchParams(isLive ? location.search : location.hash.slice(1));
const $ = (id) => document.getElementById(id);
let table, brush;

function make(tag, attributes, ...children) {
  const isSvg = ["svg", "line", "polyline", "rect", "text", "title"].includes(tag);
  const node = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (value !== false) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

// Makes `old` like `fresh` with the least change, so that focus, selection and scrolling stay.
function patch(old, fresh) {
  if (old.isEqualNode(fresh) || fresh.hasAttribute?.("data-drawn")) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    const isHeld = !getSelection().isCollapsed && getSelection().containsNode(old, true);
    if (isHeld) $("held").hidden = false;
    else old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (old.type === "checkbox") old.checked = fresh.hasAttribute("checked");
  const kind = (node) => node.nodeName + (node.id ?? ""), spare = new Map();
  for (const node of [...old.childNodes].reverse()) (spare.get(kind(node)) ?? spare.set(kind(node), []).get(kind(node))).push(node);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(kind(node))?.pop(), node]);
  for (const nodes of spare.values()) nodes.forEach((node) => node.remove());
  let next = old.firstChild;
  for (const [known, node] of pairs) {
    if (known) patch(known, node);
    if (known && known === next) next = next.nextSibling;
    else old.insertBefore(known ?? node, next);
  }
}

function fill(id, ...children) {
  const old = $(id), fresh = old.cloneNode();
  fresh.removeAttribute("data-drawn");
  fresh.append(...children.flat());
  patch(old, fresh);
}

// Keeps what the reader is looking at where it is on the screen.
function steadily(change) {
  const focused = document.activeElement, isSeen = (node) => {
    const { top, bottom } = node.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  };
  const sections = [...document.querySelectorAll("main > section")];
  const wanted = [focused, getSelection().anchorNode?.parentElement].filter((node) => node?.closest("section"));
  const anchor = [...wanted, ...sections].find(isSeen), top = anchor?.getBoundingClientRect().top;
  change();
  if (focused.isConnected && document.activeElement !== focused) focused.focus({ preventScroll: true });
  if (anchor?.isConnected && scrollY > 0) scrollBy(0, anchor.getBoundingClientRect().top - top);
}

function load() {
  table = $("data") && JSON.parse($("data").textContent);
  // A parameter's cell is its exact JSON, in which 1.0 is not 1.
  const read = (cell, index) => (table.columns[index].isParameter && cell !== null ? JSON.parse(cell) ?? "null" : cell);
  table?.rows.forEach((row) => (row.values = row.cells.map(read)));
}

const rounded = (number, digits) => (Number.isInteger(number) ? number : Number(number.toPrecision(digits)));
const words = (value) => (value === null ? "" : Array.isArray(value) ? JSON.stringify(value) : String(value));
const shown = (value, column) => (typeof value === "number" ? String(rounded(value, column.isParameter ? 4 : 6)) : words(value));
const terms = () => (state.get("q") ?? "").split(",").map((term) => term.trim()).filter(Boolean);
const picks = () => state.getAll("pick");
const linkOf = (row) => `${table.link}${encodeURIComponent(row.cells[0])}`;

// A term is a word to look for, or a comparison such as `rate<0.1`.
function test(term) {
  const [, name, sign, bound] = term.match(/^(.+?)\s*(<=|>=|!=|<|>|=)\s*(.+)$/) ?? [];
  const index = table.columns.findIndex((column) => column.name.toLowerCase() === name?.toLowerCase());
  if (index < 0) return (row) => row.values.some((own) => typeof own === "string" && own.toLowerCase().includes(term.toLowerCase())) || String(row.cells[0]) === term;
  return ({ values: { [index]: value } }) => {
    const [own, other] = typeof value === "number" ? [value, Number(bound)] : [words(value), bound];
    const answers = { "<": own < other, "<=": own <= other, ">": own > other, ">=": own >= other, "=": own === other, "!=": own !== other };
    return value !== null && answers[sign];
  };
}

function matching() {
  const tests = terms().map(test), rows = table.rows.filter((row) => tests.every((passes) => passes(row)));
  const index = table.columns.findIndex((column) => column.name === state.get("sort"));
  const sign = state.has("desc") ? -1 : 1, { compare } = new Intl.Collator(undefined, { numeric: true });
  return index < 0 ? rows : rows.sort(({ values: { [index]: a } }, { values: { [index]: b } }) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "number" && typeof b === "number" ? a - b : compare(words(a), words(b)));
  });
}

function drawTable(rows) {
  const pages = Math.max(1, Math.ceil(rows.length / ROWS)), page = Math.min(pages, Math.max(1, Number(state.get("page")) || 1));
  const order = (column) => column.name === state.get("sort") && (state.has("desc") ? "descending" : "ascending");
  const heading = (column, index) => make("th", { "aria-sort": order(column) }, make("button", { "data-sort": index }, column.title));
  const box = (key) => make("input", { type: "checkbox", "data-pick": key, checked: picks().includes(key) && "", "aria-label": `Compare ${key}` });
  const line = (row) => make("tr", { id: `row-${row.cells[0]}`, class: row.class, "data-key": row.cells[0] }, table.columns.map((column, index) => {
    const text = shown(row.values[index], column), isLink = index === 0 && table.link;
    const content = isLink ? make("a", { href: linkOf(row) }, text) : text;
    return make("td", { "data-label": column.title, class: column.isText && "name" }, index === 0 ? [box(text), content] : content);
  }));
  fill("rows", make("thead", {}, make("tr", {}, table.columns.map(heading))), make("tbody", {}, rows.slice((page - 1) * ROWS, page * ROWS).map(line)));
  const turn = (text, to) => make("button", { "data-page": to, disabled: (to < 1 || to > pages) && "" }, text);
  fill("pages", `${rows.length} of ${table.rows.length}`, pages > 1 ? [turn("Previous", page - 1), `Page ${page} of ${pages}`, turn("Next", page + 1)] : []);
}

function drawComparison() {
  const rows = picks().flatMap((key) => table.rows.filter((row) => String(row.cells[0]) === key));
  const isSet = (row) => table.columns.flatMap((column, index) => (column.isParameter && row.cells[index] !== null ? [`${JSON.stringify(column.name)}:${row.cells[index]}`] : []));
  const line = (column, index) => {
    const differs = rows.some((row) => row.cells[index] !== rows[0].cells[index]);
    return make("tr", { class: differs && column.isParameter && "differs" }, make("th", {}, column.title), rows.map((row) => make("td", {}, words(row.cells[index]))));
  };
  const settings = make("tr", {}, make("th", {}, "JSON"), rows.map((row) => make("td", {}, make("pre", { class: "copy" }, `{${isSet(row).join(",")}}`))));
  const comparison = make("div", { class: "scroll", tabindex: 0 }, make("table", { class: "comparison" }, make("tbody", {}, table.columns.map(line), settings)));
  fill("comparison", rows.length ? [make("h3", {}, "Side by side ", make("button", { "data-clear": "" }, "Clear")), comparison] : make("p", { class: "note" }, "Tick rows to compare them, and to copy their exact settings."));
}

// Parallel coordinates. The axes lie one below another, which leaves room for long names on a phone.
function drawLines(rows) {
  const width = Math.max(200, $("lines").clientWidth), GAP = 62, letters = Math.floor(width / 7.5);
  const axes = table.columns.flatMap((column, index) => {
    const all = table.rows.map((row) => row.values[index]).filter((value) => value !== null);
    if (!column.isAxis || !all.length) return [];
    if (all.some((value) => typeof value !== "number")) {
      const labels = [...new Set(all.map(words))].sort();
      return [{ column, index, labels: labels.length > 6 ? [labels[0], labels.at(-1)] : labels, share: (value) => labels.indexOf(words(value)) / Math.max(1, labels.length - 1) }];
    }
    // Results go by rank, or one that diverged would squeeze all others together.
    const sorted = Float64Array.from(all).sort(), [low, high] = [sorted[0], sorted.at(-1)];
    const [to, from] = column.isLog && low > 0 ? [Math.log, Math.exp] : [Number, Number];
    const at = column.isParameter ? (share) => from(to(low) + share * (to(high) - to(low))) : (share) => sorted[Math.round(share * (all.length - 1))];
    const share = column.isParameter ? (value) => (to(value) - to(low)) / (to(high) - to(low)) || 0 : (value) => sorted.indexOf(value) / Math.max(1, all.length - 1);
    return [{ column, index, at, share, labels: [low, at(0.5), high].map((value) => String(rounded(value, 3))) }];
  });
  const x = (share) => 6 + share * (width - 12), y = (place) => 24 + GAP * place;
  const picked = rows.filter((row) => picks().includes(String(row.cells[0])));
  const line = (row) => {
    const points = axes.flatMap(({ index, share }, place) => (row.values[index] === null ? [] : [`${x(share(row.values[index])).toFixed(1)},${y(place)}`]));
    return make("polyline", { points: points.join(" "), "data-key": row.cells[0], class: picked.includes(row) ? "picked" : row.class }, make("title", {}, `Trial ${row.cells[0]}`));
  };
  const axis = ({ column: { title }, labels, at }, place) => [
    make("line", { x1: x(0), x2: x(1), y1: y(place), y2: y(place) }),
    make("text", { x: x(0), y: y(place) - 9, class: "title" }, title.length > letters ? `…${title.slice(1 - letters)}` : title),
    ...labels.map((label, index) => make("text", { x: x(index / Math.max(1, labels.length - 1)), y: y(place) + 15, "text-anchor": !index ? "start" : index + 1 < labels.length ? "middle" : "end" }, label.slice(0, letters / labels.length))),
    ...(at ? [make("rect", { x: 0, width, y: y(place) - 8, height: 16, "data-axis": place })] : []),
  ];
  const drawn = [...rows.slice(0, LINES).filter((row) => !picked.includes(row)).reverse(), ...picked];
  fill("lines", make("svg", { width, height: y(axes.length - 1) + 22, role: "img", "aria-label": "Parallel coordinates" }, drawn.map(line), axes.flatMap(axis)));
  brush = (place, ends) => {
    const { column: { name }, at } = axes[place], { left } = $("lines").getBoundingClientRect();
    const [low, high] = ends.map((end) => Math.min(1, Math.max(0, (end - left - 6) / (width - 12)))).sort((a, b) => a - b);
    const bounds = high - low < 0.01 ? [] : [low > 0 && `${name}>=${rounded(at(low), 6)}`, high < 1 && `${name}<=${rounded(at(high), 6)}`];
    const others = terms().filter((term) => !term.startsWith(`${name}>=`) && !term.startsWith(`${name}<=`));
    choose({ q: ($("search").value = [...others, ...bounds.filter(Boolean)].join(", ")), page: "" });
  };
}

function draw() {
  if (!table) return;
  const rows = matching();
  drawTable(rows);
  drawComparison();
  if ($("lines")) drawLines(rows);
}

function choose(changes) {
  for (const [name, values] of Object.entries(changes)) {
    state.delete(name);
    [values].flat().filter(Boolean).forEach((value) => state.append(name, value));
  }
  try {
    history.replaceState(null, "", `${isLive ? "?" : "#"}${state}`);
  } catch {
    // A frame in a notebook has no address.
  }
  steadily(draw);
}

const toggle = (key) => choose({ pick: picks().includes(key) ? picks().filter((own) => own !== key) : [...picks(), key] });

addEventListener("click", (event) => {
  const { sort, page, pick, clear, key } = event.target.closest("button, input, polyline")?.dataset ?? {};
  const column = table?.columns[sort], anchor = event.target.closest("a[href^='#']");
  if (column) choose({ sort: column.name, desc: (column.name === state.get("sort") ? !state.has("desc") : column.isMaximized) && "1", page: "" });
  if (page) choose({ page });
  if (pick ?? key) toggle(pick ?? key);
  if (clear !== undefined) choose({ pick: [] });
  if (anchor) {
    event.preventDefault();
    $(anchor.getAttribute("href").slice(1))?.scrollIntoView({ block: "center" });
  }
});
addEventListener("input", ({ target }) => target.id === "search" && choose({ q: target.value, page: "" }));
addEventListener("pointerdown", ({ target, clientX }) => {
  if (target.dataset?.axis) addEventListener("pointerup", (end) => brush(target.dataset.axis, [clientX, end.clientX]), { once: true });
});
addEventListener("pointerover", ({ target }) => {
  const key = target.closest?.("[data-key]")?.dataset.key;
  document.querySelectorAll("[data-key]").forEach((node) => node.classList.toggle("lit", node.dataset.key === key));
});
addEventListener("resize", draw);

// A large page comes with only the first rows of its table.
const isPartial = $("rows") && !$("data");
let stamp = isPartial ? "" : document.documentElement.dataset.live;
async function follow() {
  const began = performance.now();
  try {
    // Text that was held for a selection is fetched again once that is gone.
    if (!$("held").hidden && getSelection().isCollapsed) stamp = "";
    const answer = document.hidden || (await fetch(location.href, { headers: { "If-None-Match": stamp }, cache: "no-store" }));
    if ([200, 404].includes(answer.status)) {
      const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
      [stamp, document.title, $("held").hidden] = [answer.headers.get("ETag") ?? "", fresh.title, true];
      steadily(() => {
        patch(document.querySelector("main"), fresh.querySelector("main"));
        load();
        draw();
      });
    }
    $("stale").hidden = !(answer.status >= 500);
  } catch {
    $("stale").hidden = false;
  }
  // A page that is slow to draw is drawn less often, to leave the machine to the training.
  setTimeout(follow, Math.max(1000, 4 * (performance.now() - began)));
}

document.documentElement.classList.add("scripted");
if ($("search")) $("search").value = state.get("q") ?? "";
load();
draw();
if (isLive) addEventListener("load", () => setTimeout(follow, isPartial ? 0 : 1000));
