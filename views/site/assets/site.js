// Sorting tables, laying out labels, and keeping a served page up to date.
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

  /** Gives each cell its column's heading, which a narrow screen shows beside it. */
  const labelCells = () => {
    for (const table of document.querySelectorAll("table")) {
      const headings = [...(table.tHead?.rows[0].cells ?? [])].map((it) => it.textContent.trim());
      for (const cell of table.querySelectorAll("td")) cell.dataset.label = headings[cell.cellIndex] ?? "";
    }
  };

  /** @type {(a: DOMRect, b: DOMRect) => boolean} */
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

  /** The places beside its point that a label tries: across, down, and which of its ends is there. */
  const PLACES = [4, -9, 17, -22, 30].flatMap((dy) => [
    { dx: 9, dy, "text-anchor": "start" },
    { dx: -9, dy, "text-anchor": "end" },
  ]);

  /** Moves each label of a chart to a free place. One that finds none is hidden, the faint ones first. */
  const spreadLabels = () => {
    for (const chart of document.querySelectorAll(".cost")) {
      const frame = chart.getBoundingClientRect();
      const taken = [...chart.querySelectorAll("circle, .tick")].map((it) => it.getBoundingClientRect());
      for (const label of [".on text", ".off text"].flatMap((it) => [...chart.querySelectorAll(it)])) {
        label.classList.remove("crowded");
        const fits = PLACES.some((place) => {
          for (const [name, value] of Object.entries(place)) label.setAttribute(name, `${value}`);
          const box = label.getBoundingClientRect();
          return box.left >= frame.left && box.right <= frame.right && !taken.some((it) => overlap(it, box));
        });
        if (fits) taken.push(label.getBoundingClientRect());
        else label.classList.add("crowded");
      }
    }
  };

  const arrange = () => {
    labelCells();
    spreadLabels();
  };
  document.addEventListener("DOMContentLoaded", arrange);
  addEventListener("resize", spreadLabels);

  /** Takes the page anew, and keeps how the reader has filtered, sorted, unfolded and scrolled it. */
  const refresh = async () => {
    const response = await fetch(location.href);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const [main, fresh] = [document, page].map((it) => it.querySelector("main"));
    if (!response.ok || !main || !fresh) return;
    const { scrollX, scrollY } = window;
    /** Names each element by its section and its place there, since other sections may have grown. */
    const byPlace = (/** @type {string} */ selector) => {
      const places = new Map();
      let [section, count] = ["", 0];
      for (const it of main.querySelectorAll(`h2, ${selector}`)) {
        if (it.matches("h2")) [section, count] = [it.firstChild?.textContent ?? "", 0];
        else places.set(`${section} ${count++}`, it);
      }
      return places;
    };
    const BOXES = ".scroll, pre, .causes dd";
    const unfolded = [...byPlace("details")].map(([place, it]) => ({ place, open: it.open }));
    const scrolled = [...byPlace(BOXES)].map(([place, it]) => ({ place, left: it.scrollLeft, top: it.scrollTop }));
    const sorted = [...main.querySelectorAll("th")].filter((it) => it.ariaSort);
    const sortings = sorted.map((it) => ({ id: it.closest("table")?.id ?? "", column: it.cellIndex, order: it.ariaSort ?? "" }));

    // The form is left in place, since the reader may have one of its lists open.
    const [form, nodes] = [main.querySelector("form"), [...fresh.childNodes]];
    const at = nodes.findIndex((it) => it.nodeName === "FORM");
    if (form && at >= 0) {
      for (const node of [...main.childNodes]) if (node !== form) node.remove();
      form.before(...nodes.slice(0, at));
      form.after(...nodes.slice(at + 1));
    } else {
      main.replaceChildren(...nodes);
    }

    for (const { id, column, order } of sortings) {
      const table = document.getElementById(id);
      if (table instanceof HTMLTableElement) sort(table, column, order);
    }
    const [details, boxes] = [byPlace("details"), byPlace(BOXES)];
    for (const { place, open } of unfolded) details.get(place)?.toggleAttribute("open", open);
    arrange();
    for (const { place, left, top } of scrolled) boxes.get(place)?.scrollTo(left, top);
    scrollTo(scrollX, scrollY);
  };

  /** @param {string} address @param {string | undefined} shown The pulse of what is on show. */
  const watch = async (address, shown) => {
    // Nothing changes under the hands of someone who is using the keyboard or copying text.
    const inUse = document.querySelector("main :focus-visible:not(form *)") || String(getSelection());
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
