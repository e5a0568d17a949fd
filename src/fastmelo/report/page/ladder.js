// The table. Only the rows in sight are built, so its size does not slow the page.
const FIRST_ROWS = 25; // leave the charts within reach
const MORE_ROWS = 200; // are built in a moment
const HEADINGS = {
  rank: "#",
  player: "Player",
  rating: "Rating",
  deviation: "±",
  interval: "95% interval",
  rank_lower: "Ranks",
  time: "Peak",
  game: "Peak at game",
  games: "Games",
  context_games: "Games here",
  wins: "Won",
  draws: "Drawn",
  losses: "Lost",
  last_played: "Last played",
  status: "Status",
  group: "Group",
};
const SMALLEST_FIRST = ["rank", "player", "deviation", "rank_lower", "status", "group"];
const KEYS = {
  deviation: "A rating ± its margin is its 95% interval.",
  rank_lower: "Ranks are the best and the worst that the intervals allow.",
  status: "Provisional players have too few games to be ranked, and inactive ones none of late.",
  group: "Ratings compare only within a group, since groups have never met.",
};

// So that "muller" finds "Müller".
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

class Ladder {
  constructor({ table, dates }) {
    Object.assign(this, { table, dates, by: "rank", ascending: true, shown: FIRST_ROWS });
    this.order = [...table.player.keys()];
    const present = {
      interval: "deviation" in table,
      status: table.status.some((status) => status !== "ranked"),
      draws: table.draws?.some(Boolean) ?? false,
    };
    this.columns = Object.keys(HEADINGS).filter((name) => present[name] ?? name in table);
    const headings = this.columns.map((name) => this.heading(name));
    find("#ladder thead").replaceChildren(html("tr", {}, ...headings));
    find("#key").textContent = this.columns.flatMap((name) => KEYS[name] ?? []).join(" ");
    this.draw();
  }

  heading(name) {
    const cell = html("th", { class: name, scope: "col" });
    if (name === "interval") return filled(cell, {}, [HEADINGS[name]]);
    const button = html("button", { type: "button" }, HEADINGS[name]);
    button.onclick = () => this.sort(name);
    return filled(cell, {}, [button]);
  }

  sort(name) {
    this.ascending = name === this.by ? !this.ascending : SMALLEST_FIRST.includes(name);
    this.by = name;
    const [values, sign] = [this.table[name], this.ascending ? 1 : -1];
    const isText = typeof values[0] === "string";
    const compare = isText ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
    // Blanks go last either way, and ties keep the leaderboard's order.
    this.order.sort((a, b) => {
      const [x, y] = [values[a], values[b]];
      if (x === null || y === null) return (x === null) - (y === null) || a - b;
      return sign * compare(x, y) || a - b;
    });
    this.draw(FIRST_ROWS);
  }

  matching(query) {
    if (!query) return this.order;
    this.names ??= this.table.player.map(folded);
    return this.order.filter((row) => this.names[row].includes(query));
  }

  draw(shown = this.shown) {
    this.shown = shown;
    const found = this.matching(folded(find("#search").value.trim()));
    const rows = found.slice(0, shown);
    const across = scale(extent(rows.flatMap((row) => this.interval(row))), 0, 100);
    find("#ladder tbody").replaceChildren(...rows.map((row) => this.row(row, across)));
    find("#ladder [aria-sort]")?.removeAttribute("aria-sort");
    find(`#ladder th.${this.by}`).ariaSort = this.ascending ? "ascending" : "descending";
    find("#count").textContent = found.length
      ? `Showing ${counted(rows.length)} of ${counted(found.length)}`
      : "No players";
    find("#more").hidden = rows.length === found.length;
  }

  reach(row) {
    return data.reach * (this.table.deviation?.[row] ?? 0);
  }

  interval(row) {
    return [-1, 1].map((side) => this.table.rating[row] + side * this.reach(row));
  }

  row(row, across) {
    const content = (name) => (name === "interval" ? this.bar(row, across) : this.cell(name, row));
    const cells = this.columns.map((name) => html("td", { class: name }, content(name)));
    return html("tr", this.table.rank[row] === null ? { class: "unranked" } : {}, ...cells);
  }

  cell(name, row) {
    const value = this.table[name][row];
    if (value === null) return "";
    if (this.dates.includes(name)) return day(value);
    if (name === "player") return named(value);
    if (name === "rating") return points(value);
    if (name === "deviation") return points(this.reach(row));
    if (name === "rank_lower") return `${value}–${this.table.rank_upper[row]}`;
    // An index may be a year, which takes no comma.
    return ["status", "time", "last_played"].includes(name) ? String(value) : counted(value);
  }

  bar(row, across) {
    const [low, high] = this.interval(row);
    const at = (rating) => `${across(rating)}%`;
    return svg(
      "svg",
      { role: "img" },
      svg("title", {}, `${points(low)} to ${points(high)}`),
      svg("line", { x1: at(low), x2: at(high), y1: "50%", y2: "50%" }),
      svg("circle", { cx: at(this.table.rating[row]), cy: "50%", r: 3.5 }),
    );
  }
}
