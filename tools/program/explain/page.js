// The views of the page, and what the mouse, the keyboard and a link choose in them.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const stages = data.passes.filter((pass) => pass.ir);
const views = [...(data.layers.length ? ["layers"] : []), "cpp", "ir", "tiles", "decisions"];
const start = { view: views[0], stage: stages.length - 1, line: 0, only: false, removed: false };
const state = { ...start };

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const clamp = (number, least, most) => Math.min(Math.max(number, least), most);

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
  return groups;
}

const nests = grouped(data.layers.filter((layer) => layer.nest >= 0), (layer) => layer.nest);

// A line whose code is in a function that it shares with earlier ones has only the call of its nest.
const lineIn = (rows) => (rows.some((row) => row.line === state.line) ? state.line : data.nestLines[state.line]);

function mark(root, pane) {
  const line = state.line && (listings[pane] ? lineIn(listings[pane].rows) : state.line);
  for (const node of root.querySelectorAll("[data-line]")) {
    node.classList.toggle("chosen", line > 0 && Number(node.dataset.line) === line);
  }
}

const listingIn = (pane, id) => new Listing(byId(id), (chunk) => mark(chunk, pane));
const listings = { input: listingIn("input", "input"), cpp: listingIn("cpp", "cpp"), ir: listingIn("ir", "listing") };

// A layer's code is that of all the layers that are computed with it.
function chosenRows(rows) {
  if (!state.only || !state.line) return rows;
  const fused = nests.get(data.layers.find((layer) => layer.line === state.line)?.nest) ?? [];
  return rowsFrom(rows, new Set([lineIn(rows), ...fused.map((layer) => layer.line)]));
}

function showStage() {
  const [stage, previous] = [stages[state.stage], stages[Math.max(state.stage - 1, 0)]];
  const [before, after] = [previous, stage].map((pass) => chosenRows(rowsOf(pass.ir, data.lines)));
  listings.ir.show(difference(before, after, state.removed));
  const changes = Object.keys({ ...previous.ops, ...stage.ops }).sort().flatMap((name) => {
    const [was, is] = [previous.ops[name] ?? 0, stage.ops[name] ?? 0];
    return was === is ? [] : [`${name} ${was} \u2192 ${is}`];
  });
  const patterns = Object.entries(stage.patterns).map(([name, count]) => `${name} \u00d7${count}`);
  const between = data.passes.slice(data.passes.indexOf(previous) + 1, data.passes.indexOf(stage));
  const fact = (title, items) => (items.length ? element("p", "", element("b", "", title), items.join(", ")) : "");
  byId("facts").replaceChildren(
    fact(`${stage.name}: `, [`${total(Object.values(stage.ops))} ops`, `${stage.ms.toFixed(2)} ms`]),
    fact("The changes include those of: ", between.filter((pass) => pass.changed).map((pass) => pass.name)),
    fact("Patterns: ", patterns),
    fact("Ops: ", changes));
}

function table(titles, rows) {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const node = element("table", "", row("th", titles));
  for (const [line, ...cells] of rows) node.append(from(line, row("td", cells)));
  return node;
}

function sizeOf(bytes) {
  return bytes >= 1e6 ? `${(bytes / 1e6).toFixed(1)} MB` : bytes >= 1e3 ? `${(bytes / 1e3).toFixed(1)} KB` : `${bytes} B`;
}

function showLayers() {
  const most = data.layers.reduce((bytes, layer) => Math.max(bytes, layer.bytes), 0);
  const opener = (view, title) => {
    const button = element("button", "link", title);
    Object.assign(button.dataset, { view, opens: true });
    return button;
  };
  const rows = data.layers.map((layer) => {
    const others = (nests.get(layer.nest) ?? []).filter((other) => other !== layer);
    const fused = others.slice(0, 8).map((other) => other.op).join(", ") + (others.length > 8 ? ` and ${others.length - 8} more` : "");
    const meter = Object.assign(element("meter", ""), { max: most || 1, value: layer.bytes });
    const hasCode = layer.nest >= 0;
    return [
      layer.line, layer.name, layer.op, layer.type.replace(/^tensor<(.*)>$/, "$1"),
      Object.assign(element("span", hasCode ? "" : "quiet", hasCode ? fused : "no code of its own"),
                    { title: others.map((other) => other.name).join("\n") }),
      hasCode ? element("span", "whole", meter, sizeOf(layer.bytes)) : "",
      element("span", "whole", opener("ir", "IR"), opener("cpp", "C++"))];
  });
  byId("layers").replaceChildren(
    element("p", "quiet", `${data.layers.length} layers in ${nests.size} loop nests, with at most ${sizeOf(most)} of ` +
      `temporaries and results in use. That counts one thread, and each ? as ${data.extent} (--dim).`),
    table(["Layer", "Op", "Shape", "Fused with", "Memory in use", ""], rows));
}

function showTiles() {
  const figure = ({ line, caption, svg }) => {
    const node = from(line, element("figure", "", element("figcaption", "", element("b", "", `Line ${line}. `), caption)));
    if (svg) node.append(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
    return node;
  };
  byId("tiles").replaceChildren(
    element("p", "quiet", data.pictures.length
      ? `Drawn for ${data.threads} threads (--threads) and each ? as ${data.extent} (--dim). ` +
        "Ragged tiles are paler, and gaps stand for tiles that are left out."
      : "No loop is tiled or distributed."),
    ...data.pictures.map(figure));
}

function showDecisions() {
  const rows = [...data.decisions].sort((left, right) => left.line - right.line)
    .map(({ line, pass, choice, reason }) => [line, line, element("span", "whole", pass), choice, reason]);
  byId("decisions").replaceChildren(
    rows.length ? table(["Line", "Pass", "Choice", "Reason"], rows) : element("p", "quiet", "There was nothing to choose."));
}

// A view is drawn when it is shown, and again when what it depends on has changed.
const filter = () => (state.only ? state.line : 0);
const painters = {
  layers: { key: () => "", paint: showLayers },
  cpp: { key: filter, paint: () => listings.cpp.show(chosenRows(rowsOf(data.cpp, data.lines))) },
  ir: { key: () => [filter(), state.stage, state.removed].join(), paint: showStage },
  tiles: { key: () => "", paint: showTiles },
  decisions: { key: () => "", paint: showDecisions },
};

function reveal(pane, goesOn = false) {
  if (!state.line) return;
  if (listings[pane]) return listings[pane].reveal(lineIn(listings[pane].rows), goesOn);
  const node = byId(pane).querySelector(".chosen");
  if (node) scrollWithin(byId(pane), node);
}

// The pane that was clicked in stays where it is.
function update(change, clicked = "") {
  Object.assign(state, change);
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== state.view;
  const painter = painters[state.view];
  if (painter.painted !== painter.key()) painter.paint();
  painter.painted = painter.key();
  for (const button of document.querySelectorAll("nav [data-view], [data-stage]")) {
    const isStage = state.view === "ir" && button.dataset.stage === String(state.stage);
    button.ariaCurrent = isStage || button.dataset.view === state.view;
    if (isStage) scrollWithin(byId("passes"), button);
  }
  byId("switches").hidden = byId("copy").hidden = !listings[state.view];
  byId("removal").hidden = state.view !== "ir";
  byId("status").textContent = "";
  for (const name of ["only", "removed"]) byId(name).checked = state[name];
  for (const pane of ["input", state.view]) mark(byId(pane), pane);
  ["input", state.view].filter((pane) => pane !== clicked).forEach((pane) => reveal(pane));
  history.replaceState(null, "", `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value !== false))}`);
}

function followLink() {
  const linked = new URLSearchParams(location.hash.slice(1));
  update({
    view: views.find((view) => view === linked.get("view")) ?? start.view,
    stage: stages[Number.parseInt(linked.get("stage"))] ? Number.parseInt(linked.get("stage")) : start.stage,
    line: clamp(Number.parseInt(linked.get("line")) || 0, 0, listings.input.rows.length),
    only: linked.has("only"),
    removed: linked.has("removed"),
  });
}

function copy(text, what) {
  navigator.clipboard.writeText(text).then(() => `Copied ${what}`, (error) => `Not copied: ${error.message}`)
    .then((message) => (byId("status").textContent = message));
}

const moveLine = (step) => update({ line: clamp(state.line + step, 1, listings.input.rows.length) });
const moveStage = (step) => update({ view: "ir", stage: clamp(state.stage + (state.view === "ir" ? step : 0), 0, stages.length - 1) });
const actions = {
  copy: () => listings[state.view] && copy(listings[state.view].text(), state.view === "ir" ? "the IR" : "the C++"),
  link: () => copy(location.href, "the link"),
};
const keys = {
  j: () => moveLine(1), k: () => moveLine(-1), "[": () => moveStage(-1), "]": () => moveStage(1),
  n: () => reveal(state.view, true), o: () => update({ only: !state.only }), Escape: () => update({ line: 0 }),
  v: () => update({ view: views[(views.indexOf(state.view) + 1) % views.length] }), c: actions.copy, l: actions.link,
};

function passButton(pass) {
  const ops = pass.changed ? total(Object.values(pass.ops)) : "same";
  const button = element("button", "", ...[pass.name, ops, `${pass.ms.toFixed(2)} ms`].map((cell) => element("span", "", cell)));
  button.disabled = !pass.ir;
  if (pass.ir) button.dataset.stage = stages.indexOf(pass);
  else if (pass.changed) button.title = "The page had no room for this IR. weft opt --print-ir-after-all prints it.";
  return button;
}

document.title = `${data.file}: weft explain`;
byId("file").textContent = data.file;
byId("summary").textContent = `${data.passes.length - 1} passes, ${total(data.passes.map((pass) => pass.ms)).toFixed(1)} ms`;
byId("passes").append(...data.passes.map(passButton));
document.querySelector("nav [data-view=layers]").hidden = !views.includes("layers");
const reasons = grouped(data.decisions.filter((decision) => decision.pass !== "plan-memory"), (decision) => decision.line);
listings.input.show(rowsOf(data.input, data.lines).map((row) => ({ ...row, notes: reasons.get(row.line) })));

for (const name of ["only", "removed"]) byId(name).addEventListener("change", () => update({ [name]: byId(name).checked }));
document.addEventListener("click", ({ target }) => {
  const { action, view, opens, stage } = target.closest("button")?.dataset ?? {};
  const line = Number(target.closest("[data-line]")?.dataset.line);
  if (action) actions[action]();
  else if (view) update(opens ? { view, line, only: true } : { view });
  else if (stage) update({ view: "ir", stage: Number(stage) });
  else if (line && getSelection().isCollapsed) update({ line: line === state.line ? 0 : line }, target.closest("#input, section").id);
});
document.addEventListener("keydown", (event) => {
  // Some layouts need AltGr for the brackets.
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (!isShortcut) keys[event.key]?.();
});
window.addEventListener("hashchange", followLink);
followLink();
