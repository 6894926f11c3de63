// The list of games. An export has no server to filter and page it, so this does that from `data/games.js`.
{
  const query = new URLSearchParams(location.search);
  /** @param {string} name */
  const asked = (name) => query.get(name) ?? "";

  // After Back, a browser would show the choices that led away from this list.
  addEventListener("pageshow", () => {
    for (const select of document.querySelectorAll("select")) select.value = asked(select.name);
  });

  /** @typedef {{rows: number[][], texts: string[]}} AllGames */
  const all = /** @type {{allGames?: AllGames}} */ (window).allGames;

  /** @param {number[]} row */
  const read = ([id, plies, forfeit, ...numbers]) => {
    const [white, black, result, cause, ending, control, pool] = numbers.map((it) => all?.texts[it] ?? "");
    return { id, plies, forfeit, white, black, result, cause, ending, control, pool };
  };

  /** @param {ReturnType<typeof read>} game */
  const matches = ({ white, black, result, cause, forfeit, control, pool }) => {
    const [winner, loser] = { "1-0": [white, black], "0-1": [black, white] }[result] ?? [];
    const [engine, opponent] = [asked("engine"), asked("opponent")];
    /** @type {(own?: string, other?: string) => boolean} */
    const sidesAre = (own, other) => (engine ? own === engine : opponent ? other === opponent : !!own);
    const values = {
      engine: [white, black],
      opponent: [white, black],
      result: [result, sidesAre(winner, loser) && "won", sidesAre(loser, winner) && "lost"],
      cause: [cause, forfeit && "forfeits"],
      control: [control],
      pool: [pool],
    };
    const fits = Object.entries(values).every(([name, all]) => !asked(name) || all.some((it) => it === asked(name)));
    return fits && (result !== "*" || asked("cause") === cause);
  };

  /** @param {string} tag @param {string} className @param {(Node | string)[]} content */
  const element = (tag, className, ...content) => {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...content);
    return made;
  };

  /** @param {ReturnType<typeof read>} game */
  const tableRow = (game) => {
    const link = Object.assign(element("a", "", String(game.id)), { href: `game/${game.id}.html` });
    return element(
      "tr",
      "",
      element("td", "figure", link),
      element("td", game.result === "1-0" ? "winner" : "", game.white),
      element("td", game.result === "0-1" ? "winner" : "", game.black),
      element("td", "", game.result),
      element("td", game.forfeit ? "bad" : "", game.ending),
      element("td", "figure", String(game.plies)),
      element("td", "", game.control),
      element("td", "", game.pool),
    );
  };

  /** @param {string} id @param {string} text */
  const write = (id, text) => document.getElementById(id)?.replaceChildren(text);

  const table = document.querySelector("table");
  if (table && all) {
    const size = Number(table.dataset.pageSize);
    const found = all.rows.map(read).filter(matches).reverse();
    const pages = Math.max(1, Math.ceil(found.length / size));
    const page = Math.min(pages, Math.max(1, Number.parseInt(asked("page"), 10) || 1));
    table.tBodies[0].replaceChildren(...found.slice((page - 1) * size, page * size).map(tableRow));
    write("count", `${found.length} game${found.length === 1 ? "" : "s"}, the latest first.`);
    write("page", `Page ${page} of ${pages}`);
    const isOfEitherSide = ["won", "lost"].includes(asked("result")) && !asked("engine") && !asked("opponent");
    document.getElementById("no-engine")?.toggleAttribute("hidden", !isOfEitherSide);
    for (const [id, to] of Object.entries({ newer: page - 1, older: page + 1 })) {
      const link = document.getElementById(id);
      if (to >= 1 && to <= pages) link?.setAttribute("href", `?${new URLSearchParams({ ...Object.fromEntries(query), page: `${to}` })}`);
      else link?.removeAttribute("href");
    }
  }
}
