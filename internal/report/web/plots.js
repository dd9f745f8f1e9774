// The plots, which package plot has drawn. This adds their tips and the buttons that save them.

/** @param {ParentNode} parent @param {string} selector @returns {Element} */
function partOf(parent, selector) {
  return /** @type {Element} */ (parent.querySelector(selector));
}

class Picture {
  /** @param {HTMLElement} figure */
  constructor(figure) {
    this.figure = figure;
    this.svg = /** @type {SVGSVGElement} */ (partOf(figure, "svg"));
    /** @type {() => Promise<string> | string} */
    this.csv = () => unpack(partOf(figure, ".csv"));
    /** By frame; none unless the plot follows the slider. */
    this.readouts = figure.querySelector(".readouts")?.textContent?.split("\n") ?? [];

    const foot = addHTML(figure, "div", "foot");
    this.readout = addHTML(foot, "span", "readout");
    addDownloads(foot, figure.dataset.name ?? "plot", () => this.copy(), () => this.csv());
    addTip(this.svg, (event) => /** @type {SVGElement} */ (event.target).dataset.tip ?? "");
  }

  /** The sides of the area between the axes. Asking the browser would make it lay out the page. */
  get area() {
    const [left, top, right, bottom] = (partOf(this.svg, ".area").getAttribute("d")?.match(/[\d.]+/g) ?? []).map(Number);
    return { left, top, right, bottom };
  }

  /** How far along the horizontal axis the pointer is, from 0 to 1. @param {MouseEvent} event @returns {number} */
  shareAt(event) {
    const bounds = partOf(this.svg, ".area").getBoundingClientRect();
    return Math.max(0, Math.min(1, (event.clientX - bounds.left) / bounds.width));
  }

  /** Without what only the page needs. @returns {SVGSVGElement} */
  copy() {
    const copy = /** @type {SVGSVGElement} */ (this.svg.cloneNode(true));
    copy.querySelector(".cursor")?.remove();
    for (const part of copy.querySelectorAll("[data-tip]")) part.removeAttribute("data-tip");
    return copy;
  }
}

const pictures = Array.from(document.querySelectorAll("figure.picture"), (figure) => new Picture(/** @type {HTMLElement} */ (figure)));

/** @param {Element} parent @returns {Picture[]} */
function picturesIn(parent) {
  return pictures.filter((picture) => parent.contains(picture.figure));
}
