// Sorting tables, and keeping a served page up to date.
{
  const POLL_MS = 3000;

  /**
   * Sorts a table by one column. Figures come from `data-value`; a row without one goes last.
   * @param {HTMLTableElement} table
   * @param {number} column
   * @param {string} order `ascending` or `descending`
   */
  const sort = (table, column, order) => {
    const sign = order === "ascending" ? 1 : -1;
    /** @type {(a: HTMLTableRowElement, b: HTMLTableRowElement) => number} */
    const compare = (a, b) => {
      const cells = [a.cells[column], b.cells[column]];
      if (cells[0].dataset.value === undefined) {
        return sign * cells[0].textContent.localeCompare(cells[1].textContent);
      }
      const [x, y] = cells.map((cell) => Number.parseFloat(cell.dataset.value ?? ""));
      return Number(Number.isNaN(x)) - Number(Number.isNaN(y)) || sign * (x - y) || 0;
    };
    table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
    for (const heading of table.rows[0].cells) {
      heading.ariaSort = heading.cellIndex === column ? order : null;
    }
  };

  document.addEventListener("click", ({ target }) => {
    const heading = target instanceof HTMLButtonElement ? target.closest("th") : null;
    const table = heading?.closest("table");
    if (!heading || !table) return;
    const isFigure = heading.classList.contains("figure");
    const descends = heading.ariaSort ? heading.ariaSort === "ascending" : isFigure;
    sort(table, heading.cellIndex, descends ? "descending" : "ascending");
  });

  /** Takes the page anew, and keeps how the reader has sorted and unfolded it. */
  const refresh = async () => {
    const response = await fetch(location.href);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const [old, fresh] = [document, page].map((it) => it.querySelector("main"));
    if (!response.ok || !old || !fresh) return;
    old.replaceWith(fresh);
    for (const { id } of old.querySelectorAll("details[open]")) {
      document.getElementById(id)?.setAttribute("open", "");
    }
    for (const heading of old.querySelectorAll("th")) {
      const table = document.getElementById(heading.closest("table")?.id ?? "");
      if (heading.ariaSort && table instanceof HTMLTableElement) {
        sort(table, heading.cellIndex, heading.ariaSort);
      }
    }
  };

  /** @param {string} address @param {string | undefined} shown The pulse of what is on show. */
  const watch = async (address, shown) => {
    // Nothing changes under the hands of someone who is using the keyboard or copying text.
    const inUse = document.querySelector("main :focus-visible") || String(getSelection());
    let latest = shown;
    if (!document.hidden && !inUse) {
      try {
        const pulse = await (await fetch(address)).text();
        if (pulse !== shown) await refresh();
        latest = pulse;
      } catch {
        // The server is away, and may come back.
      }
    }
    setTimeout(watch, POLL_MS, address, latest);
  };

  const { pulse, shown } = document.body.dataset;
  if (pulse) setTimeout(watch, POLL_MS, pulse, shown);
}
