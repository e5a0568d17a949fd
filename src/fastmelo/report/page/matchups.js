// The leaders against each other.
function drawMatchups({ table, matchups }) {
  const names = table.player.slice(0, matchups.length);
  const cell = (score, row, column) => {
    if (row === column || score === null) return html("td", {}, row === column ? "" : "–");
    const [colour, depth] = [score > 50 ? "--ahead" : "--behind", 2 * Math.abs(score - 50)];
    const style = `background: color-mix(in srgb, var(${colour}) ${depth}%, var(--stripe))`;
    return html("td", { style, title: `${names[row]} against ${names[column]}` }, points(score));
  };
  const heading = (scope, name) => html("th", { scope }, named(name));
  const rows = matchups.map((scores, row) =>
    html("tr", {}, heading("row", names[row]), ...scores.map((s, column) => cell(s, row, column))),
  );
  find("#matchups table").replaceChildren(
    html("thead", {}, html("tr", {}, html("td"), ...names.map((name) => heading("col", name)))),
    html("tbody", {}, ...rows),
  );
  find("#unlinked").hidden = !matchups.flat().includes(null);
}
