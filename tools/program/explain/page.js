// The views of the page, and what the mouse, the keyboard and a link choose in them.
const stages = data.passes.filter((pass) => pass.ir);
const views = [...(data.layers.length ? ["layers"] : []), "cpp", "ir", "tiles", "decisions"];
const start = { view: views[0], stage: stages.length - 1, line: 0, only: false, removed: false, sort: 0, filter: "" };
const state = { ...start };

const clamp = (number, least, most) => Math.min(Math.max(number, least), most);

// The position among the passes of the one whose text the pane shows. No pass has changed the input.
const positionOf = (pane) => (pane === "cpp" ? Infinity : pane === "ir" ? data.passes.indexOf(stages[state.stage]) : -1);

function mark(root, pane) {
  const isChosen = rowsOfLine(state.line, positionOf(pane));
  for (const node of root.querySelectorAll("[data-line]")) {
    node.classList.toggle("chosen", isChosen(node.row ?? { lines: [Number(node.dataset.line)] }));
  }
}

const listingIn = (pane, id) => new Listing(byId(id), (chunk) => mark(chunk, pane));
const listings = { input: listingIn("input", "input"), cpp: listingIn("cpp", "cpp"), ir: listingIn("ir", "listing") };

// A layer's code is that of all the layers that are computed with it.
function chosenRows(rows, position) {
  if (!state.only || !state.line) return rows;
  const fused = hasCode(state.line) ? fusedWith(state.line).map((layer) => layer.line) : [];
  const tests = [state.line, ...fused].map((line) => rowsOfLine(line, position));
  return withCallees(rows, (row) => tests.some((isChosen) => isChosen(row)));
}

// Marks the passes after which the chosen line's IR reads differently.
function markPasses() {
  let before = null;
  for (const [at, stage] of stages.entries()) {
    const positions = state.line ? expandRuns(stage.ir.lines, 1) : [];
    const text = (state.line ? expandRuns(stage.ir.from, 0) : [])
      .flatMap((line, row) => (line === state.line ? [withoutNumbers(data.lines[positions[row]])] : [])).join("\n");
    document.querySelector(`[data-stage="${at}"]`).classList.toggle("touched", before !== null && text !== before);
    before = text;
  }
}

function showStage() {
  const [stage, previous] = [stages[state.stage], stages[Math.max(state.stage - 1, 0)]];
  const [before, after] = [previous, stage].map((pass) => chosenRows(rowsOf(pass.ir, data.lines), data.passes.indexOf(pass)));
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
  layers: { key: () => [state.sort, state.filter].join(), paint: () => showLayers(state.sort, state.filter) },
  cpp: { key: filter, paint: () => listings.cpp.show(chosenRows(rowsOf(data.cpp, data.lines), Infinity)) },
  ir: { key: () => [filter(), state.stage, state.removed].join(), paint: showStage },
  tiles: { key: () => "", paint: showTiles },
  decisions: { key: () => "", paint: showDecisions },
};

function reveal(pane, goesOn = false) {
  if (!state.line) return;
  if (listings[pane]) return listings[pane].reveal(rowsOfLine(state.line, positionOf(pane)), goesOn);
  const node = byId(pane).querySelector(".chosen");
  if (node) scrollWithin(byId(pane), node);
}

// The pane that was clicked in stays where it is. Another view is a step in the history, so that Back leaves it.
function update(change, clicked = "", isStep = change.view !== undefined && change.view !== state.view) {
  const line = state.line;
  Object.assign(state, change);
  if (line !== state.line) markPasses();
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
  const lacksCode = state.line && listings[state.view] && !listings[state.view].rows.some(rowsOfLine(state.line, positionOf(state.view)));
  byId("status").textContent = lacksCode ? `Line ${state.line} has no code here` : "";
  byId("filter").value = state.filter;
  for (const name of ["only", "removed"]) byId(name).checked = state[name];
  for (const pane of ["input", state.view]) mark(byId(pane), pane);
  ["input", state.view].filter((pane) => pane !== clicked).forEach((pane) => reveal(pane));
  const address = `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value !== false && value !== ""))}`;
  history[isStep ? "pushState" : "replaceState"](null, "", address);
}

function followLink() {
  const linked = new URLSearchParams(location.hash.slice(1));
  update({
    view: views.find((view) => view === linked.get("view")) ?? start.view,
    stage: stages[Number.parseInt(linked.get("stage"))] ? Number.parseInt(linked.get("stage")) : start.stage,
    line: clamp(Number.parseInt(linked.get("line")) || 0, 0, listings.input.rows.length),
    only: linked.has("only"),
    removed: linked.has("removed"),
    sort: clamp(Number.parseInt(linked.get("sort")) || 0, 0, columns.length - 1),
    filter: linked.get("filter") ?? "",
  }, "", false);
}

// Unlike the clipboard API, this works on any address and needs no permission.
function copy(text, what) {
  const put = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", put);
  byId("status").textContent = document.execCommand("copy") ? `Copied ${what}` : "Not copied: the browser refused";
  document.removeEventListener("copy", put);
}

function copyListing() {
  const text = listings[state.view]?.text();
  if (text === undefined) return;
  const what = state.view === "ir" ? `the IR after ${stages[state.stage].name}` : "the C++";
  copy(text, `${what}${filter() ? ` of ${nameOf(state.line)}` : ""}, ${text.split("\n").length - 1} lines`);
}

// In a narrow window the views lie below the input.
function chooseLine(line, pane) {
  update({ line: line === state.line ? 0 : line }, pane);
  if (pane === "input" && state.line) document.querySelector("main").scrollIntoView({ block: "nearest" });
}

const moveLine = (step) => update({ line: clamp(state.line + step, 1, listings.input.rows.length) });
const moveStage = (step) => update({ view: "ir", stage: clamp(state.stage + (state.view === "ir" ? step : 0), 0, stages.length - 1) });
const actions = {
  copy: copyListing,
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
const notesOn = (line) => [...(data.fates[line] ? [describeFate(line)] : []), ...(reasons.get(line) ?? [])];
listings.input.show(rowsOf(data.input, data.lines).map((row) => ({ ...row, notes: notesOn(row.line) })));

for (const name of ["only", "removed"]) byId(name).addEventListener("change", () => update({ [name]: byId(name).checked }));
byId("filter").addEventListener("input", () => update({ filter: byId("filter").value }));
document.addEventListener("click", ({ target }) => {
  const { action, view, opens, stage, sort } = target.closest("button")?.dataset ?? {};
  const line = Number(target.closest("[data-line]")?.dataset.line);
  if (action) actions[action]();
  else if (view) update(opens ? { view, line: Number(opens), only: true } : { view });
  else if (stage) update({ view: "ir", stage: Number(stage) });
  else if (sort) update({ sort: Number(sort) });
  else if (line && getSelection().isCollapsed) chooseLine(line, target.closest("#input, section").id);
});
document.addEventListener("keydown", (event) => {
  // Some layouts need AltGr for the brackets.
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (!isShortcut && event.target !== byId("filter")) keys[event.key]?.();
});
window.addEventListener("hashchange", followLink);
followLink();
