{
  const explorer = document.currentScript.parentElement;
  const NAMES = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };
  const at = (file, row) => `x="${45 * file}" y="${45 * row}"`;

  const mark = (square) => `<rect ${at(square % 8, 7 - (square >> 3))} width="45" height="45" fill="#f0e442" opacity=".6"/>`;

  const man = (letter, place) => {
    const name = NAMES[letter.toLowerCase()];
    return name ? `<use href="#${letter in NAMES ? "black" : "white"}-${name}" ${at(place % 8, place >> 3)}/>` : "";
  };

  const show = (chosen) => {
    const { board, squares, line, counts } = chosen.dataset;
    const letters = board.replaceAll("/", "").replace(/\d/g, (empty) => ".".repeat(empty));
    const marks = squares.split(" ").filter(Boolean).map(mark);
    explorer.querySelector(".men").innerHTML = [...marks, ...[...letters].map(man)].join("");
    explorer.querySelector(".position b").textContent = line;
    explorer.querySelector(".position span").textContent = counts;
    explorer.querySelector("summary[aria-current]")?.removeAttribute("aria-current");
    chosen.setAttribute("aria-current", "true");
  };

  explorer.querySelectorAll("summary").forEach((move) => move.addEventListener("click", () => show(move)));
  show(explorer.querySelector("summary[aria-current]") ?? explorer.querySelector("summary"));
}
