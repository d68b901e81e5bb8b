"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const stages = data.passes.filter((pass) => pass.ir);
const state = { view: "cpp", stage: stages.length - 1, line: 0 };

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

const linesOf = (text) => text.replace(/\r?\n$/, "").split(/\r?\n/);
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

function codeLine(text, number, line, className = "") {
  const tokens = /(\/\/.*)|(#pragma.*|\b(?:[a-z]+\.[a-z_.]+|for|if|else|return|const|static)\b)|((?<![\w%])\d[\w.]*)/;
  const kinds = ["", "comment", "keyword", "number"];
  const parts = text.split(tokens).map((part, at) => (part && at % 4 ? element("span", kinds[at % 4], part) : part ?? ""));
  const node = from(line, element("div", className, ...parts));
  node.dataset.number = number;
  return node;
}

// The longest common subsequence, as pairs of positions. Numbered values count as equal, since passes renumber them.
function matchingLines(before, after) {
  const [left, right] = [before, after].map((lines) => lines.map((line) => line.trim().replace(/%\d+/g, "%")));
  const positions = new Map();
  left.forEach((line, at) => (positions.get(line) ?? positions.set(line, []).get(line)).push(at));
  const best = []; // best[n] ends the chain of n + 1 matches that stops earliest on the left
  right.forEach((line, at) => {
    for (const position of [...(positions.get(line) ?? [])].reverse()) {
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

function showStage() {
  const [stage, previous] = [stages[state.stage], stages[Math.max(state.stage - 1, 0)]];
  const [before, after] = [linesOf(previous.ir.text), linesOf(stage.ir.text)];
  const listing = byId("listing");
  listing.replaceChildren();
  let [left, right] = [0, 0];
  for (const [nextLeft, nextRight] of [...matchingLines(before, after), [before.length, after.length]]) {
    for (; left < nextLeft; ++left) {
      if (byId("removed").checked) listing.append(codeLine(before[left], "-", 0, "removed"));
    }
    for (; right <= nextRight && right < after.length; ++right) {
      listing.append(codeLine(after[right], right + 1, stage.ir.from[right], right < nextRight ? "added" : ""));
    }
    ++left;
  }
  const changes = Object.keys({ ...previous.ops, ...stage.ops }).sort().flatMap((name) => {
    const [was, is] = [previous.ops[name] ?? 0, stage.ops[name] ?? 0];
    return was === is ? [] : [`${name} ${was} \u2192 ${is}`];
  });
  const patterns = Object.entries(stage.patterns).map(([name, count]) => `${name} \u00d7${count}`);
  const fact = (title, items) => (items.length ? element("p", "", element("b", "", title), items.join(", ")) : "");
  byId("facts").replaceChildren(
    fact(`${stage.name}: `, [`${total(Object.values(stage.ops))} ops`, `${stage.ms.toFixed(2)} ms`]),
    fact("Patterns: ", patterns),
    fact("Ops: ", changes));
}

function update(change) {
  Object.assign(state, change);
  if ("stage" in change) showStage();
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== state.view;
  for (const button of document.querySelectorAll("button")) {
    const isStage = state.view === "ir" && button.dataset.stage === String(state.stage);
    button.classList.toggle("current", isStage || button.dataset.view === state.view);
  }
  for (const node of document.querySelectorAll("[data-line]")) {
    node.classList.toggle("chosen", state.line > 0 && node.dataset.line === String(state.line));
  }
  if (!change.staysPut) byId(state.view).querySelector(".chosen")?.scrollIntoView({ block: "center", inline: "start" });
  history.replaceState(null, "", `#view=${state.view}&stage=${state.stage}&line=${state.line}`);
}

function passButton(pass) {
  const cells = [pass.name, pass.ir ? total(Object.values(pass.ops)) : "same", `${pass.ms.toFixed(2)} ms`];
  const button = element("button", "", ...cells.map((cell) => element("span", "", cell)));
  button.disabled = !pass.ir;
  if (pass.ir) button.dataset.stage = stages.indexOf(pass);
  return button;
}

function figure({ line, caption, svg }) {
  const node = from(line, element("figure", "", element("figcaption", "", element("b", "", `Line ${line}. `), caption)));
  if (svg) node.append(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
  return node;
}

function decisionsTable() {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const table = element("table", "", row("th", ["Line", "Pass", "Choice", "Reason"]));
  const distinct = [...new Map(data.decisions.map((decision) => [JSON.stringify(decision), decision])).values()];
  for (const { line, pass, choice, reason } of distinct.sort((left, right) => left.line - right.line)) {
    table.append(from(line, row("td", [line, pass, choice, reason])));
  }
  return data.decisions.length ? table : element("p", "quiet", "The cost model had nothing to choose.");
}

document.title = `${data.file}: weft explain`;
byId("file").textContent = data.file;
byId("summary").textContent = `${data.passes.length - 1} passes, ${total(data.passes.map((pass) => pass.ms)).toFixed(1)} ms`;
linesOf(data.input).forEach((text, at) => byId("input").append(codeLine(text, at + 1, at + 1)));
linesOf(data.cpp.text).forEach((text, at) => byId("cpp").append(codeLine(text, at + 1, data.cpp.from[at])));
byId("passes").append(...data.passes.map(passButton));
byId("decisions").append(decisionsTable());
byId("tiles").append(
  element("p", "quiet", data.pictures.length
    ? `Drawn for ${data.threads} threads (--threads) and each ? as ${data.extent} (--dim). ` +
      "Ragged tiles are paler, and gaps stand for tiles that are left out."
    : "No loop is tiled or distributed."),
  ...data.pictures.map(figure));

byId("removed").addEventListener("change", () => update({ stage: state.stage }));
document.addEventListener("click", ({ target }) => {
  const { view, stage, line } = target.closest("button, [data-line]")?.dataset ?? {};
  if (view) update({ view });
  else if (stage) update({ view: "ir", stage: Number(stage) });
  else if (line) update({ line: Number(line) === state.line ? 0 : Number(line), staysPut: !target.closest("#input") });
});

const linked = new URLSearchParams(location.hash.slice(1));
update({
  view: ["ir", "tiles", "decisions"].find((view) => view === linked.get("view")) ?? "cpp",
  stage: stages[linked.get("stage")] ? Number(linked.get("stage")) : state.stage,
  line: Number(linked.get("line")),
});
