// Making elements. Text only ever enters the page as text.

const LETTER_WIDTH = 6.6;

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Element} parent @param {string} tag @param {string} [className] @param {string} [text]
 * @returns {HTMLElement}
 */
function addHTML(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

/**
 * @param {Element} parent @param {string} tag @param {Record<string, string | number>} [attributes] @param {string} [text]
 * @returns {SVGGraphicsElement}
 */
function addSVG(parent, tag, attributes = {}, text = "") {
  const element = /** @type {SVGGraphicsElement} */ (document.createElementNS("http://www.w3.org/2000/svg", tag));
  setAttributes(element, attributes);
  element.textContent = text;
  return parent.appendChild(element);
}

/** @param {Element} element @param {Record<string, string | number>} attributes */
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
}

/** Shows the tip anew, since what is under the pointer may change while it rests. */
let refreshTip = () => {};

/**
 * Shows a text beside the pointer while it is over an element, unless the text is empty.
 * @param {Element} element @param {(event: PointerEvent) => string} describe
 */
function addTip(element, describe) {
  const tip = byId("tip");
  const show = (/** @type {PointerEvent} */ pointer) => {
    tip.textContent = element.isConnected ? describe(pointer) : "";
    tip.hidden = tip.textContent === "";
    tip.style.left = "0";
    tip.style.top = Math.min(pointer.clientY + 16, innerHeight - tip.offsetHeight - 4) + "px";
    tip.style.left = Math.max(0, Math.min(pointer.clientX + 14, innerWidth - tip.offsetWidth - 20)) + "px";
  };
  element.addEventListener("pointerleave", () => {
    refreshTip = () => {};
    tip.hidden = true;
  });
  element.addEventListener("pointermove", (event) => {
    refreshTip = () => show(/** @type {PointerEvent} */ (event));
    refreshTip();
  });
}
