// Listings of any length. A row has a text, a number, the lines of the input that it comes from, and perhaps a kind.
"use strict";

const ROWS_IN_CHUNK = 128;
const LONGEST_ROW = 2000;

// Text from the input only ever becomes text nodes.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function from(line, node) {
  node.dataset.line = line;
  return node;
}

function expandRuns(runs, step) {
  const values = [];
  for (let at = 0; at < runs.length; at += 2) {
    for (let taken = 0; taken < runs[at + 1]; ++taken) values.push(runs[at] + taken * step);
  }
  return values;
}

// A row within a private function has that function's name as its `callee`.
function rowsOf(listing, lines) {
  const definition = /^(?:\s*func\.func private @|(?:\[\[.*)?static \w+ )(\w+)\(.*[^}]$/;
  const origins = expandRuns(listing.from, 0);
  let open = null;
  const rows = expandRuns(listing.lines, 1).map((position, at) => {
    const [text, line] = [lines[position], origins[at] ?? 0];
    const name = definition.exec(text)?.[1];
    if (name) open = { name, end: text.replace(/\S.*/, "}") };
    const row = { text, number: at + 1, line, lines: [line], callee: open?.name };
    if (text === open?.end) open = null;
    return row;
  });
  for (let at = 0; at < listing.merged.length; at += 2) rows[listing.merged[at]].lines.push(listing.merged[at + 1]);
  return rows;
}

const shortened = (text) => (text.length > LONGEST_ROW ? `${text.slice(0, LONGEST_ROW)} \u2026` : text);

function codeLine(row) {
  const { text, number, line, kind = "", notes = [] } = row;
  const tokens = /(\/\/.*)|(#pragma.*|\b(?:[a-z]+\.[a-z_.]+|for|if|else|return|const|static)\b)|((?<![\w%])\d[\w.]*)/;
  const kinds = ["", "comment", "keyword", "number"];
  const parts = shortened(text).split(tokens).map((part, at) => (part && at % 4 ? element("span", kinds[at % 4], part) : part ?? ""));
  const reasons = notes.map(({ choice, reason }) => element("p", "reason", element("b", "", choice), reason && `: ${reason}`));
  const node = from(line, element("div", `row ${kind}`, ...parts, "\n", ...reasons));
  node.dataset.number = number;
  node.row = row;
  return node;
}

// Whether a row works on data, as opposed to sizes, threads, pointers and loops.
const computes = (text) => /\w\[.*\]|^\s*(?:const )?(?:float|double|f\d+x\d+) \w+ =|\+= (?!\w+\) \{)|\bf(?:16|32|64)\b/.test(text) &&
  !/^\s*(?:\/\/|#|for |const int64_t|[\w ]+\* const )|memref\.(?:alloc|view|subview|dim)|tensor\.(?:empty|dim)|constant/.test(text);

// A chunk of rows is plain text, which the browser can search, until it comes into sight.
class Listing {
  constructor(node, onDrawn) {
    this.node = node;
    this.onDrawn = onDrawn;
    this.rows = [];
    this.observer = new IntersectionObserver(
      (entries) => entries.forEach((entry) => entry.isIntersecting && this.draw(entry.target)),
      { root: node, rootMargin: "400px" });
  }

  show(rows) {
    this.rows = rows;
    this.place = -1;
    this.observer.disconnect();
    this.node.replaceChildren();
    for (let first = 0; first < rows.length; first += ROWS_IN_CHUNK) {
      const own = rows.slice(first, first + ROWS_IN_CHUNK);
      const chunk = element("div", "chunk plain", own.map((row) => shortened(row.text)).join("\n") + "\n");
      chunk.style.containIntrinsicHeight = `auto ${own.length * 1.5}em`;
      chunk.rows = own;
      this.node.append(chunk);
      first === 0 ? this.draw(chunk) : this.observer.observe(chunk);
    }
  }

  draw(chunk) {
    if (!chunk.classList.replace("plain", "drawn")) return;
    chunk.replaceChildren(...chunk.rows.map(codeLine));
    this.onDrawn(chunk);
  }

  // Goes to the first of the chosen rows that computes, or to the run of them after the last that it went to.
  reveal(isChosen, goesOn) {
    const places = this.rows.flatMap((row, at) => (isChosen(row) ? [at] : []));
    const next = goesOn ? places.find((at) => at > this.place && !isChosen(this.rows[at - 1])) ?? places[0] : undefined;
    this.place = next ?? places.find((at) => computes(this.rows[at].text)) ?? places[0] ?? -1;
    if (this.place < 0) return;
    const position = Math.floor(this.place / ROWS_IN_CHUNK);
    [...this.node.children].slice(Math.max(position - 1, 0), position + 2).forEach((chunk) => this.draw(chunk));
    scrollWithin(this.node, this.node.children[position].children[this.place % ROWS_IN_CHUNK]);
  }

  text() {
    return this.rows.filter((row) => row.number).map((row) => `${row.text}\n`).join("");
  }
}

// Unlike scrollIntoView, this leaves the rest of a narrow page where it is.
function scrollWithin(pane, node) {
  const [outer, inner] = [pane.getBoundingClientRect(), node.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - outer.height / 3;
}

// Numbered values count as equal, since passes renumber them.
const withoutNumbers = (text) => text.trim().replace(/%(\d+|(\w+?)_\d+)\b/g, "%$2");

// The longest common subsequence, as pairs of positions.
function matchingRows(before, after) {
  const keyOf = ({ text, line }) => `${line} ${withoutNumbers(text)}`;
  const positions = new Map();
  before.map(keyOf).forEach((key, at) => (positions.get(key) ?? positions.set(key, []).get(key)).push(at));
  const best = []; // best[n] ends the chain of n + 1 matches that stops earliest on the left
  after.forEach((row, at) => {
    for (const position of [...(positions.get(keyOf(row)) ?? [])].reverse()) {
      let [low, high] = [0, best.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (best[middle].left < position) low = middle + 1;
        else high = middle;
      }
      if (best[low]?.left !== position) best[low] = { left: position, right: at, previous: best[low - 1] };
    }
  });
  const pairs = [];
  for (let match = best.at(-1); match; match = match.previous) pairs.push([match.left, match.right]);
  return pairs.reverse();
}

function difference(before, after, showsRemoved) {
  const rows = [];
  let [left, right] = [0, 0];
  for (const [nextLeft, nextRight] of [...matchingRows(before, after), [before.length, after.length]]) {
    for (; left < nextLeft; ++left) {
      if (showsRemoved) rows.push({ ...before[left], number: "", kind: "removed" });
    }
    for (; right <= nextRight && right < after.length; ++right) {
      rows.push({ ...after[right], kind: right < nextRight ? "added" : "" });
    }
    ++left;
  }
  return rows;
}

// The chosen rows, and all of each function of the program that they call. The prelude's helpers come from no line.
function withCallees(rows, isChosen) {
  const functions = new Map();
  for (const row of rows.filter((one) => one.callee && one.line)) functions.set(row.callee, []);
  for (const row of rows) functions.get(row.callee)?.push(row);
  const wanted = new Set(rows.filter(isChosen));
  for (const row of wanted) {
    for (const [, name] of row.text.matchAll(/(\w+)\(/g)) functions.get(name)?.forEach((own) => wanted.add(own));
  }
  return rows.filter((row) => wanted.has(row));
}
