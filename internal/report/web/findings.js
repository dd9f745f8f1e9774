// Leads from a finding, or from a row of a table, to its ports on the map.

/** Marks a button as the one whose ports the map shows. @param {Element} [button] */
function press(button) {
  for (const other of document.querySelectorAll(".finding button, .step .controls button, tr button")) {
    other.setAttribute("aria-pressed", String(other === button));
  }
}

/**
 * Adds the buttons of a finding.
 * @param {Element} article @param {Finding} finding @param {(ports: Port[], moment?: Moment) => void} show
 */
function linkFinding(article, { ports, onset, worst }, show) {
  /** @param {Element} button @param {Port[]} shown @param {Moment} [moment] */
  const link = (button, shown, moment) =>
    button.addEventListener("click", () => {
      press(button);
      show(shown, moment);
    });
  const add = (/** @type {string} */ kind, /** @type {string} */ text) => addHTML(partOf(article, ".moments"), "button", kind, text);

  if (onset) link(add("onset", `Map when first seen (${onset.text})`), ports, onset);
  if (onset && worst && worst.frame > onset.frame + 1) link(add("worst", `Map at its worst (${worst.text})`), ports, worst);
  if (!onset && ports.length > 0) link(add("place", "Show on the map"), ports);
  article.querySelectorAll(".port").forEach((button, index) => link(button, [ports[index]]));
}

/**
 * Makes the whole row select its port. The button in its first cell is for the keyboard.
 * @param {HTMLTableRowElement} row @param {(port: Port, name: string) => void} show
 */
function linkRow(row, show) {
  const port = { cell: Number(row.dataset.cell), link: Number(row.dataset.link) };
  if (gaugeOfPort(port) < 0) return;
  const name = row.cells[0].textContent ?? "";
  row.cells[0].replaceChildren();
  const button = addHTML(row.cells[0], "button", "", name);
  button.title = "Show on the map";
  row.classList.add("selects");
  row.addEventListener("click", (event) => {
    const isCopying = event.target !== button && getSelection()?.isCollapsed === false;
    if (isCopying) return;
    press(button);
    show(port, name);
  });
}
