// What became of each line of the input: whose code does its work, on which threads, and at what cost.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
  return groups;
}

const layerAt = new Map(data.layers.map((layer) => [layer.line, layer]));
const merges = grouped(data.merges.map(([gone, kept, pass]) => ({ gone, kept, pass })), (merge) => merge.gone);
const isFolded = ({ pass }) => data.passes[pass].name === "import-onnx";
const hasCode = (line) => data.fates[line]?.nest >= 0;

// The line that stands for this one: itself, one whose function it shares, or the layer that took it in. Else 0.
function hostOf(line, seen = new Set()) {
  if (hasCode(line)) return line;
  if (seen.has(line)) return 0;
  seen.add(line);
  const others = merges.get(line)?.map((merge) => merge.kept) ?? layerAt.get(line)?.readers ?? [];
  return others.reduce((host, other) => host || (sharesCode(line) || !sharesCode(other) ? hostOf(other, seen) : other), 0);
}

const sharesCode = (line) => merges.get(line)?.some((merge) => !isFolded(merge)) ?? false;
const fateOf = (line) => (hasCode(line) || sharesCode(line) ? data.fates[hostOf(line)] : undefined);
const nameOf = (line) => layerAt.get(line)?.name ?? `line ${line}`;

// A test for the rows of the line, in the text that the pass at this position leaves.
function rowsOfLine(line, position) {
  const kept = new Map([[line, true]]);
  for (const [gone, isAnywhere] of kept) {
    for (const merge of (merges.get(gone) ?? []).filter(({ pass }) => pass <= position)) {
      if (!kept.has(merge.kept)) kept.set(merge.kept, isAnywhere && isFolded(merge));
    }
  }
  return (row) => row.lines.some((own) => own > 0 && kept.has(own) && (kept.get(own) || row.callee));
}

function describeFate(line) {
  const [fate, host] = [fateOf(line), hostOf(line)];
  if (!fate) {
    return host ? { choice: "has no code of its own", reason: `${nameOf(host)} takes it in` }
                : { choice: "has no code of its own", reason: "it only changes indices, is computed at compile time, or goes unused" };
  }
  const choice = `runs on ${fate.threads ? "threads" : "one thread"}, ${fate.vectors ? "with" : "without"} vectors`;
  return { choice, reason: host === line ? "" : `it shares the function of ${nameOf(host)}` };
}
