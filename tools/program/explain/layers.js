// The table of a model's layers, which sorts and filters.
function table(titles, rows) {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const node = element("table", "", row("th", titles));
  for (const [line, ...cells] of rows) node.append(from(line, row("td", cells)));
  return node;
}

function sizeOf(bytes) {
  return bytes >= 1e6 ? `${(bytes / 1e6).toFixed(1)} MB` : bytes >= 1e3 ? `${(bytes / 1e3).toFixed(1)} KB` : `${bytes} B`;
}

function link(title, dataset) {
  const button = element("button", "link", title);
  Object.assign(button.dataset, dataset);
  return button;
}

const nests = grouped(data.layers.filter((layer) => hasCode(layer.line)), (layer) => data.fates[layer.line].nest);
const fusedWith = (line) => (nests.get(fateOf(line)?.nest) ?? []).filter((other) => other.line !== hostOf(line));

// A batch norm that is folded has the shape of its convolution.
const typesOf = (layer) => layer.types || (layerAt.get(merges.get(layer.line)?.[0].kept)?.types ?? "");
const workOf = (layer) => data.fates[layer.line]?.work ?? 0;
const bytesOf = (layer) => (data.fates[layer.line]?.bytes || fateOf(layer.line)?.bytes) ?? 0;
const allWork = total(data.layers.map(workOf)) || 1;

function companyOf(layer) {
  if (!fateOf(layer.line)) return hostOf(layer.line) ? `taken in by ${nameOf(hostOf(layer.line))}` : "no code of its own";
  const others = fusedWith(layer.line).map((other) => other.op);
  return others.slice(0, 8).join(", ") + (others.length > 8 ? ` and ${others.length - 8} more` : "");
}

// A column sorts by its `key`, from the greatest down, or else by its text.
const columns = [
  { title: "Layer", text: (layer) => layer.name, key: (layer) => -layer.line },
  { title: "Op", text: (layer) => layer.op },
  { title: "Shape", text: (layer) => typesOf(layer).replace(/tensor<(.*?)>/g, "$1") },
  { title: "Work", text: (layer) => (workOf(layer) ? `${(100 * workOf(layer) / allWork).toFixed(1)}%` : ""), key: workOf },
  { title: "Threads", text: (layer) => (fateOf(layer.line) ? (fateOf(layer.line).threads ? "yes" : "no") : "") },
  { title: "Memory", text: (layer) => (bytesOf(layer) ? sizeOf(bytesOf(layer)) : ""), key: bytesOf },
  { title: "Fused with", text: companyOf },
];

function showLayers(sortedBy, filter) {
  const { text, key } = columns[sortedBy];
  const words = filter.toLowerCase().split(" ");
  const layers = data.layers
    .filter((layer) => words.every((word) => `${layer.name} ${layer.op}`.toLowerCase().includes(word)))
    .sort((left, right) => (key ? key(right) - key(left) : text(left).localeCompare(text(right))));
  const rows = layers.map((layer) => {
    const opens = fateOf(layer.line) ? layer.line : hostOf(layer.line);
    const openers = opens ? [link("IR", { view: "ir", opens }), link("C++", { view: "cpp", opens })] : [];
    return [layer.line, ...columns.map((column) => column.text(layer)), element("span", "whole", ...openers)];
  });
  const titles = columns.map(({ title }, at) => link(title + (at === sortedBy ? " \u25be" : ""), { sort: at }));
  byId("table").replaceChildren(
    element("p", "quiet", `${layers.length} of ${data.layers.length} layers. Memory is that of a layer's temporaries. All share an arena of ` +
      `${sizeOf(data.arena)} on ${data.threads} threads (--threads), with each ? as ${data.extent} (--dim). ` +
      "The work is the cost model's estimate, which weft bench --profile measures."),
    table([...titles, ""], rows));
}
