// A small bar chart for each switch, of its uplinks.

/**
 * @typedef {{name: string, used: number, down?: boolean}} Uplink
 * @typedef {{device: string, outline: string, imbalance: number, uneven: boolean, mean: number, uplinks: Uplink[]}} Balance
 */

const BARS = { width: 260, height: 72, left: 42, top: 7, bottom: 66, widest: 28 };

/** All have one scale, so that they can be compared. @param {Element} parent @param {Balance[]} switches */
function drawUplinks(parent, switches) {
  const highest = Math.max(...switches.flatMap((balance) => balance.uplinks.map((link) => link.used)));
  const step = roundStep(highest / 10);
  const top = step * Math.ceil(highest / step - 1e-6);
  const y = (/** @type {number} */ used) => BARS.bottom - (used / top) * (BARS.bottom - BARS.top);
  for (const { device, outline, imbalance, uneven, mean, uplinks } of switches) {
    const figure = addHTML(parent, "figure");
    const caption = addHTML(figure, "figcaption");
    addHTML(caption, "span", "", device);
    addHTML(caption, "span", uneven ? "imbalance uneven" : "imbalance", imbalance.toFixed(2) + "×");
    addHTML(figure, "div", "legend", outline);
    const svg = addSVG(figure, "svg", { viewBox: `0 0 ${BARS.width} ${BARS.height}`, role: "img", "aria-label": `Uplinks of ${device}` });
    for (const used of [0, top]) {
      addSVG(svg, "line", { class: used ? "grid" : "axis", x1: BARS.left, x2: BARS.width, y1: y(used), y2: y(used) });
      addSVG(svg, "text", { x: BARS.left - 5, y: y(used) + 4, "text-anchor": "end" }, quantity(used, UNITS.share, 2));
    }
    const room = (BARS.width - BARS.left) / uplinks.length;
    const width = Math.min(BARS.widest, 0.8 * room);
    uplinks.forEach((link, i) => {
      const x = BARS.left + i * room;
      const uplink = addSVG(svg, "g", { class: link.down ? "uplink down" : "uplink" });
      addSVG(uplink, "rect", { class: "room", x, width: room, y: BARS.top, height: BARS.bottom - BARS.top });
      addSVG(uplink, "rect", { class: "used", x: x + (room - width) / 2, width, y: y(link.used), height: BARS.bottom - y(link.used) });
      addTip(uplink, () => `${link.name}\nSending for ${quantity(link.used, UNITS.share)} of the run${link.down ? "\nDown for some or all of it" : ""}`);
    });
    addSVG(svg, "line", { class: "mean", x1: BARS.left, x2: BARS.width, y1: y(mean), y2: y(mean) });
  }
}
