// Shows one board at a time: there are several only if each context was rated by itself.
function show(board) {
  const ladder = new Ladder(board);
  find("#facts").textContent = board.facts.join(" · ");
  find("#search").oninput = () => ladder.draw(FIRST_ROWS);
  find("#more").onclick = () => ladder.draw(ladder.shown + MORE_ROWS);
  for (const [part, draw] of Object.entries({ history: drawHistory, matchups: drawMatchups })) {
    find(`#${part}`).hidden = find(`[href="#${part}"]`).hidden = !board[part];
    if (board[part]) draw(board);
  }
}

const chooser = find("#context");
chooser.append(...data.boards.map(({ name }) => html("option", {}, name ?? "")));
chooser.hidden = data.boards[0].name === null;
chooser.onchange = () => show(data.boards[chooser.selectedIndex]);
show(data.boards[0]);
find("main").hidden = false;
