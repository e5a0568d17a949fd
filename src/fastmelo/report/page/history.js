// A chart for each leader, all on the same axes, since curves with bands hide each other in one.
const CHART = { width: 330, height: 170, left: 36, right: 324, top: 8, bottom: 150 };
const TICKS = 5; // at most, so that labels stay apart
const YEAR = 365.25 * 86_400_000; // in milliseconds
const ALONG = { date: "by date", time: "through time", game: "by the number of the game" };

function roundValues([low, high]) {
  const least = Math.max((high - low) / TICKS, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((times) => times * power).find((size) => size >= least);
  const values = [];
  for (let value = Math.ceil(low / step) * step; value <= high; value += step) values.push(value);
  return values;
}

// Each is a place and its label.
function timeTicks([start, stop], axis) {
  if (axis !== "date") return roundValues([start, stop]).map((time) => [time, String(time)]);
  if (stop - start < 2 * YEAR) return [...new Set([start, stop])].map((time) => [time, day(time)]);
  const years = roundValues([1970 + start / YEAR, 1970 + stop / YEAR]);
  return years.map((year) => [(year - 1970) * YEAR, String(year)]);
}

function drawHistory({ table, history }) {
  const { axis, curves } = history;
  const all = curves.flatMap((curve) => curve.spells.flat());
  const banded = all[0].length > 2;
  const edge = (side) => ([time, rating, deviation = 0]) =>
    [time, rating + side * data.reach * deviation];
  // A newcomer's interval would flatten every curve, so only a typical one is given room.
  const reaches = all.map((point) => edge(1)(point)[1] - point[1]).sort((a, b) => a - b);
  const room = reaches[reaches.length >> 1] + 1;
  const [low, high] = extent(all.map((point) => point[1]));
  const [times, ratings] = [extent(all.map((point) => point[0])), [low - room, high + room]];
  const [x, y] = [scale(times, CHART.left, CHART.right), scale(ratings, CHART.bottom, CHART.top)];
  const place = ([time, rating]) => {
    const within = Math.min(Math.max(rating, ratings[0]), ratings[1]);
    return `${x(time).toFixed(1)} ${y(within).toFixed(1)}`;
  };
  // The first point is repeated so that a spell of one game shows, as a dot.
  const line = (spell) => `M${place(spell[0])}L${spell.map(place).join(" ")}`;
  const path = (kind, lines) => svg("path", { class: kind, d: lines.map(line).join("") });
  const band = (spell) => [...spell.map(edge(1)), ...spell.map(edge(-1)).reverse()];
  const anchor = (time) => {
    const margin = 15; // half of a year's label
    if (x(time) < CHART.left + margin) return "start";
    return x(time) > CHART.right - margin ? "end" : "middle";
  };
  const backdrop = svg(
    "g",
    {},
    path("grid", roundValues(ratings).map((rating) => times.map((time) => [time, rating]))),
    ...roundValues(ratings).map((rating) =>
      svg("text", { x: CHART.left - 5, y: y(rating) + 4, "text-anchor": "end" }, String(rating)),
    ),
    ...timeTicks(times, axis).map(([time, label]) =>
      svg("text", { x: x(time), y: CHART.height - 4, "text-anchor": anchor(time) }, label),
    ),
    path("others", curves.flatMap((curve) => curve.spells)),
  );

  function chart({ row, spells }) {
    const [own, name] = [spells.flat(), table.player[row]];
    const [dot, reading] = [svg("circle", { r: 3 }), html("output", { "aria-live": "off" })];
    const mark = ([time, rating]) => {
      filled(dot, { cx: x(time), cy: y(rating) }, []);
      const when = axis === "date" ? `on ${day(time)}` : `at ${axis} ${time}`;
      reading.textContent = `${points(rating)} ${when}`;
    };
    const isPeaks = "time" in table || "game" in table;
    const usual = isPeaks ? own.reduce((a, b) => (b[1] > a[1] ? b : a)) : own.at(-1);
    const picture = svg(
      "svg",
      { viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: "img", "aria-label": name },
      backdrop.cloneNode(true),
      path("band", banded ? spells.map(band) : []),
      path("absence", spells.slice(1).map((spell, at) => [spells[at].at(-1), spell[0]])),
      path("curve", spells),
      dot,
    );
    picture.onpointermove = picture.onpointerdown = ({ clientX }) => {
      const { left, width } = picture.getBoundingClientRect();
      const away = ([time]) => Math.abs(x(time) - ((clientX - left) * CHART.width) / width);
      mark(own.reduce((a, b) => (away(b) <= away(a) ? b : a)));
    };
    picture.onmouseleave = () => mark(usual);
    mark(usual);
    return html("figure", {}, html("figcaption", {}, named(name), reading), picture);
  }

  find("#banded").hidden = !banded;
  find("#along").textContent = ALONG[axis];
  find("#charts").replaceChildren(...curves.map(chart));
}
