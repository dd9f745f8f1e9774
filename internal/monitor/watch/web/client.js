// Asking the server, and drawing only what has changed.

const PATIENCE_MS = 6000;

/** Its instance is empty until it has answered, and is another after a restart. */
const server = { instance: "" };

/** @param {string} path @param {Record<string, string | number | undefined>} [parameters] @returns {Promise<any>} */
async function ask(path, parameters = {}) {
  // Relative to the page, which may be behind a proxy, and without any password in its address.
  const url = new URL(path, location.origin + location.pathname);
  for (const [name, value] of Object.entries(parameters)) if (value !== undefined && value !== "") url.searchParams.set(name, String(value));
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  clock.now = answer.at_ns;
  return answer.data;
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Leaves an element alone while its data stay the same, and with it the reader's selection.
 * @param {Element} element @param {unknown} data @param {(element: Element) => void} draw
 */
function redraw(element, data, draw) {
  const text = JSON.stringify(data);
  if (drawnFrom.get(element) === text) return;
  drawnFrom.set(element, text);
  keepingFocus(element, () => {
    element.replaceChildren();
    draw(element);
  });
}

/**
 * Gives the focus back to the control that had it, or to the same one drawn anew. If that is gone, the element itself
 * takes the focus, so that Enter acts on nothing that the reader did not choose, and Tab goes on from there.
 * @param {Element} element @param {() => void} change
 */
function keepingFocus(element, change) {
  const controls = () => /** @type {HTMLElement[]} */ ([...element.querySelectorAll("button, summary, a")]);
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const hadFocus = controls().includes(focused);
  const meaning = hadFocus ? meaningOf(focused) : "";
  change();
  if (!hadFocus || document.activeElement === focused) return;
  const now = controls().filter((control) => control.checkVisibility());
  const same = now.find((control) => control === focused) ?? now.find((control) => meaningOf(control) === meaning);
  if (!same) element.setAttribute("tabindex", "-1");
  (same ?? /** @type {HTMLElement} */ (element)).focus({ preventScroll: true });
}

/** Every incident has buttons with the same words. @param {HTMLElement} control @returns {string} */
function meaningOf(control) {
  return JSON.stringify([control.closest("article")?.dataset.incident, control.textContent]);
}

/** Not the disabled attribute, which would take the focus away. @param {Element} button @param {boolean} isEnabled */
function enable(button, isEnabled) {
  button.setAttribute("aria-disabled", String(!isEnabled));
}

/** @param {Element} element @param {string} text */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {Element} element @param {string[]} lines */
function setList(element, lines) {
  redraw(element, lines, () => lines.forEach((line) => addHTML(element, "li", "", line)));
}

/** @param {Element} parent @param {string} className @param {string} text @param {() => void} act @returns {HTMLElement} */
function addButton(parent, className, text, act) {
  const button = addHTML(parent, "button", className, text);
  button.addEventListener("click", act);
  return button;
}

/** @param {number} count @param {string} one @param {string} [many] @returns {string} */
function counted(count, one, many = one + "s") {
  return `${plain(count, 9)} ${count === 1 ? one : many}`;
}
