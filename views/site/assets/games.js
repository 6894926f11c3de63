// An export has no server to filter and page its games, so it holds them all, and this does it.
{
  const table = document.querySelector("table");
  const size = Number(table?.dataset.pageSize);
  const query = new URLSearchParams(location.search);
  /** @param {string} name */
  const asked = (name) => query.get(name) ?? "";

  /** @param {HTMLTableRowElement} row */
  const matches = (row) => {
    const [, white, black, result, , , control, pool] = [...row.cells].map((it) => it.textContent);
    const [winner, loser] = { "1-0": [white, black], "0-1": [black, white] }[result] ?? [];
    const engine = asked("engine");
    const outcomes = [result];
    if (!engine || winner === engine) outcomes.push("won");
    if (!engine || loser === engine) outcomes.push("lost");
    const values = {
      engine: [white, black],
      opponent: [white, black],
      result: outcomes,
      cause: [row.dataset.cause, "forfeit" in row.dataset ? "forfeits" : ""],
      control: [control],
      pool: [pool],
    };
    return Object.entries(values).every(([name, all]) => !asked(name) || all.includes(asked(name)));
  };

  /** @param {string} id @param {string} text */
  const write = (id, text) => document.getElementById(id)?.replaceChildren(text);

  if (table && size) {
    const rows = [...table.tBodies[0].rows];
    const found = rows.filter(matches);
    const pages = Math.max(1, Math.ceil(found.length / size));
    const page = Math.min(pages, Math.max(1, Number.parseInt(asked("page"), 10) || 1));
    const shown = new Set(found.slice((page - 1) * size, page * size));
    for (const row of rows) row.hidden = !shown.has(row);
    for (const select of document.querySelectorAll("select")) select.value = asked(select.name);
    write("count", `${found.length} game${found.length === 1 ? "" : "s"}, the latest first.`);
    write("page", `Page ${page} of ${pages}`);
    for (const [id, to] of Object.entries({ newer: page - 1, older: page + 1 })) {
      query.set("page", String(to));
      const link = document.getElementById(id);
      if (to >= 1 && to <= pages) link?.setAttribute("href", `?${query}`);
      else link?.removeAttribute("href");
    }
  }
}
