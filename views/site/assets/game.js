// Stepping through a game: the board, the moves, the graphs, and the raw log or a team's reasons move together.
{
  /** @param {string} id */
  const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const game = byId("game");
  const moves = [...byId("moves").querySelectorAll("a")];
  const lines = [...(document.getElementById("log")?.querySelectorAll("span") ?? [])];
  const offence = document.getElementById("offence");
  let ply = moves.length;

  /** @param {string} tag @param {Record<string, string | number>} attributes */
  const shape = (tag, attributes, text = "") => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
    element.textContent = text;
    return element;
  };

  /** @param {string} fen @param {string} uci The move that led to it. */
  const draw = (fen, uci) => {
    const flipped = game.classList.contains("flipped");
    const pieces = fen.split(" ")[0].replace(/\d/g, (run) => " ".repeat(Number(run)));
    const shapes = [...pieces.replaceAll("/", "")].flatMap((piece, index) => {
      const name = "abcdefgh"[index % 8] + (8 - Math.floor(index / 8));
      const place = flipped ? 63 - index : index;
      const [x, y] = [100 * (place % 8), 100 * Math.floor(place / 8)];
      const label = (x + y) % 200 ? "label light" : "label dark";
      const colour = piece === piece.toLowerCase() ? "black" : "white";
      const href = `#piece-${piece.toLowerCase()}`;
      return [
        uci.includes(name) && shape("rect", { class: "moved", x, y, width: 100, height: 100 }),
        x === 0 && shape("text", { class: label, x: 4, y: y + 20 }, name[1]),
        y === 700 && shape("text", { class: label, x: x + 85, y: 794 }, name[0]),
        piece !== " " && shape("use", { href, class: colour, x, y, "data-square": name }),
      ].filter((it) => it !== false);
    });
    byId("position").replaceChildren(...shapes);
    byId("board").ariaLabel = `The board: ${fen}`;
  };

  /** Scrolls an element into view within its box, and leaves the page where it is. */
  const reveal = (/** @type {HTMLElement | undefined} */ element) => {
    const box = element?.offsetParent;
    if (element && box) box.scrollTop = element.offsetTop + element.offsetHeight - 0.7 * box.clientHeight;
  };

  /** @param {number} wanted */
  const show = (wanted) => {
    ply = Math.max(0, Math.min(moves.length, wanted));
    const move = ply > 0 ? moves[ply - 1] : undefined;
    const fen = move?.dataset.fen ?? game.dataset.start ?? "";
    draw(fen, move?.dataset.uci ?? "");
    byId("fen").textContent = fen;
    byId("about").textContent = move ? `Ply ${ply}, ${move.text}: ${move.title}` : "The start";
    for (const other of moves) other.ariaCurrent = other === move ? "step" : null;
    reveal(move);
    for (const cursor of document.querySelectorAll(".cursor")) {
      cursor.setAttribute("transform", `translate(${ply})`);
    }

    for (const reasons of game.querySelectorAll("section")) reasons.hidden = reasons.dataset.ply !== String(ply);

    // A move comes from the lines of the ply before it; the last position shows the fault instead.
    const atFault = offence && ply === moves.length ? offence : undefined;
    const from = atFault?.dataset.ply ?? String(ply - 1);
    for (const line of lines) line.classList.toggle("current", line.dataset.ply === from);
    const answer = lines.findLast((line) => line.matches(".current.stdout"));
    reveal(atFault ?? answer ?? lines[0]);
  };

  /** The ply that an address names, or else the one that the page opens on. */
  const plyOf = (/** @type {string} */ hash) => Number(hash.match(/^#ply-(\d+)$/)?.[1] ?? game.dataset.opensOn ?? moves.length);

  /** @param {number} wanted */
  const go = (wanted) => {
    show(wanted);
    history.replaceState(null, "", `#ply-${ply}`);
  };

  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    ArrowLeft: () => go(ply - 1),
    ArrowRight: () => go(ply + 1),
    Home: () => go(0),
    End: () => go(moves.length),
    f: () => {
      game.classList.toggle("flipped");
      show(ply);
    },
  };

  document.addEventListener("keydown", (event) => {
    const action = keys[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  });
  for (const button of game.querySelectorAll("button")) {
    button.addEventListener("click", () => keys[button.dataset.key ?? ""]?.());
  }
  for (const graph of game.querySelectorAll("figure div")) {
    graph.addEventListener("click", (event) => {
      const { left, width } = graph.getBoundingClientRect();
      const share = (/** @type {MouseEvent} */ (event).clientX - left) / width;
      go(Math.round(share * moves.length));
    });
  }
  // A link to a ply or a line stays on this page, so it adds nothing to the history.
  for (const link of document.querySelectorAll('a[href^="#ply-"], a[href="#offence"]')) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      go(plyOf(link.getAttribute("href") ?? ""));
      if (link.matches('[href="#offence"]')) byId("log").scrollIntoView({ block: "center" });
    });
  }
  const follow = () => show(plyOf(location.hash));
  addEventListener("hashchange", follow);
  follow();
}
