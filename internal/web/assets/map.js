// The map of the fabric.

/** More ports than this get a thin highlight, which leaves their own colours in view. */
const FEW_PORTS = 12;

/** Where to look, in pixels from the pointer, if it has missed a thin link. The nearest come first. */
const REACH = [3, 6, 9].flatMap((away) => [[away, 0], [-away, 0], [0, away], [0, -away]]);

/** @param {Rect} rect @param {number} [margin] @returns {Record<string, number>} */
function corners(rect, margin = 0) {
  return { x: rect.x - rect.width / 2 - margin, y: rect.y - rect.height / 2 - margin, width: rect.width + 2 * margin, height: rect.height + 2 * margin };
}

/** @template {Readings} [R=Readings] */
class FabricMap {
  /** @param {R} run @param {Element} svg @param {(gauge: number) => void} onSelect */
  constructor(run, svg, onSelect) {
    this.run = run;
    this.svg = svg;
    /** The gauge under the pointer, or -1. */
    this.hovered = -1;
    this.frame = 0;
    this.layout = layOut(run.fabric);
    this.deepest = Math.max(...run.deepest);
    this.crowded = run.fabric.bundles.length > CROWDED_FROM;
    setAttributes(svg, { viewBox: `0 0 ${MAP_WIDTH} ${this.layout.height}` });
    // The layers, from the bottom up.
    this.marks = addSVG(svg, "g", { class: "marks" });
    this.quietLinks = addSVG(svg, "g");
    this.loadedLinks = addSVG(svg, "g");
    this.pausedLinks = addSVG(svg, "g");
    this.boxes = addSVG(svg, "g");
    this.drops = addSVG(svg, "g", { class: "drops" });
    this.pins = addSVG(svg, "g", { class: "pins" });

    /** @type {Rect[]} */
    this.cells = run.fabric.boxes.flatMap((box, index) => cellsOf(box, this.layout.boxes[index]));
    /** @type {SVGGraphicsElement[]} By gauge. */
    this.shapes = [];
    /** @type {Map<number, Element>} By the cell that they lie in. */
    this.innerNames = new Map();
    this.drawBoxes();
    this.courses = coursesOf(run.fabric, this.layout);
    this.shapes.push(...this.courses.map(() => addSVG(this.quietLinks, "path", { class: "link" })));

    svg.addEventListener("pointermove", (event) => this.hover(this.gaugeAt(/** @type {MouseEvent} */ (event))));
    svg.addEventListener("pointerleave", () => this.hover(-1));
    addTip(svg, () => (this.hovered < 0 ? "" : this.describe(this.hovered)));
    svg.addEventListener("click", (event) => {
      const gauge = this.gaugeAt(/** @type {MouseEvent} */ (event));
      if (gauge >= 0) onSelect(gauge);
    });
  }

  /** @param {MouseEvent} event @returns {number} The gauge under the pointer or near it, or -1. */
  gaugeAt(event) {
    const gaugeOf = (/** @type {EventTarget | null} */ target) => this.shapes.indexOf(/** @type {SVGGraphicsElement} */ (target));
    let gauge = gaugeOf(event.target);
    for (const [dx, dy] of REACH) {
      if (gauge >= 0) break;
      gauge = gaugeOf(document.elementFromPoint(event.clientX + dx, event.clientY + dy));
    }
    return gauge;
  }

  /** @param {number} gauge */
  hover(gauge) {
    this.shapes[this.hovered]?.classList.remove("hovered");
    this.hovered = gauge;
    this.shapes[gauge]?.classList.add("hovered");
    this.svg.classList.toggle("points", gauge >= 0);
  }

  /** Scrolls a map that is wider than its window, to put a gauge in the middle. @param {number} gauge */
  scrollTo(gauge) {
    const pane = this.svg.parentElement;
    if (!pane || !this.shapes[gauge]) return;
    const part = this.shapes[gauge].getBoundingClientRect();
    const seen = pane.getBoundingClientRect();
    pane.scrollLeft += (part.left + part.right - seen.left - seen.right) / 2;
  }

  /** @param {number} gauge */
  select(gauge) {
    this.shapes.forEach((shape, index) => shape.classList.toggle("selected", index === gauge));
  }

  drawBoxes() {
    this.run.fabric.boxes.forEach((box, index) => {
      const rect = this.layout.boxes[index];
      const divided = box.endCell - box.firstCell > 1;
      const outline = { ...corners(rect, divided ? 1 : 0), rx: divided || box.tier ? 2 : rect.width / 2 };
      addSVG(this.boxes, "rect", { class: "backing", ...outline });
      for (const cell of this.cells.slice(box.firstCell, box.endCell)) {
        this.shapes.push(addSVG(this.boxes, "rect", { class: "cell", ...(divided ? corners(cell, -0.4) : outline) }));
      }
      addSVG(this.boxes, "rect", { class: "frame", ...outline });
    });
    for (const { x, y, text, inside } of this.layout.names) {
      const name = addSVG(this.boxes, "text", { class: inside === undefined ? "name" : "name inside", x, y }, text);
      if (inside !== undefined) this.innerNames.set(inside, name);
    }
    for (const { x, y, text } of this.layout.tiers) addSVG(this.boxes, "text", { x, y }, text);
  }

  /** @param {number} gauge @returns {string} */
  describe(gauge) {
    const { load, paused, pausedPorts, queued, drops } = this.run.reading(this.frame, gauge);
    return [
      this.run.name(gauge),
      `Load: ${quantity(load, UNITS.share, 2)} of line rate`,
      `Most paused port: ${quantity(paused, UNITS.share, 2)} of the time`,
      `Paused ports: ${plain(pausedPorts)} on average`,
      `Deepest queue: ${quantity(queued, UNITS.bytes)}`,
      `Drops: ${plain(drops)}`,
    ].join("\n");
  }

  /** @param {number} frame @param {string} measure */
  show(frame, measure) {
    this.frame = frame;
    this.drops.replaceChildren();
    this.shapes.forEach((shape, gauge) => {
      const reading = this.run.reading(frame, gauge);
      const { colour, weight, paused } = paint(reading, this.run.direction(gauge)?.links ?? 1, measure, this.deepest);
      const cell = this.cells[gauge];
      if (cell) {
        shape.setAttribute("fill", colour);
        const name = this.innerNames.get(gauge);
        name?.classList.toggle("on-dark", isDark(colour));
        if (reading.drops > 0) addSVG(this.drops, "text", { x: cell.x + (name ? cell.width / 2 : 0), y: cell.y + 5.5 }, "×");
        return;
      }
      const course = this.courses[gauge - this.cells.length];
      const faint = this.crowded && course.inThicket;
      const width = faint ? 0.7 + 1.3 * weight : Math.min(course.room, 1.6 + 6 * weight);
      setAttributes(shape, { d: wedge(course, width), fill: colour, "fill-opacity": faint ? 0.22 + 0.6 * weight : 1 });
      const layer = paused ? this.pausedLinks : weight > 0.15 ? this.loadedLinks : this.quietLinks;
      if (shape.parentNode !== layer) layer.append(shape);
    });
    if (this.hovered >= 0) refreshTip();
  }

  /**
   * Highlights some ports, and pins the first port of each finding.
   * @param {number} chosen The finding whose pin has its label. @param {Port[]} ports
   */
  mark(chosen, ports) {
    this.marks.replaceChildren();
    this.pins.replaceChildren();
    const few = ports.length <= FEW_PORTS;
    for (const gauge of new Set(ports.flatMap(({ cell, link }) => [cell, link]))) {
      const [cell, course] = [this.cells[gauge], this.courses[gauge - this.cells.length]];
      if (cell) addSVG(cell.width < 13 && few ? this.pins : this.marks, "rect", { class: "halo", ...corners(cell, 2), rx: 3, "stroke-width": cell.width < 13 ? 3 : 7 });
      if (course) addSVG(this.marks, "path", { class: "halo", d: wedge(course, Math.min(course.room, 7)), "stroke-width": few ? 9 : 3 });
    }
    /** @type {Rect[]} */
    const taken = [];
    if (this.run.marks[chosen]) this.pin(this.run.marks[chosen], `${chosen + 1} · ${shorten(this.run.marks[chosen].label, 48)}`, taken);
    this.run.marks.forEach((mark, index) => index !== chosen && this.pin(mark, `${index + 1}`, taken));
  }

  /** @param {Rect} box @param {Rect} cell @param {number} tier @returns {Point} */
  pinPlace(box, cell, tier) {
    if (!this.run.fabric.ring) return { x: cell.x, y: tier === 0 ? box.y + box.height / 2 + 30 : box.y - box.height / 2 - 30 };
    const inwards = tier === 0 ? 0.2 : 0.4;
    return { x: cell.x + inwards * (MAP_WIDTH / 2 - cell.x), y: cell.y + inwards * (this.layout.height / 2 - cell.y) };
  }

  /** @param {Mark} mark @param {string} text @param {Rect[]} taken The plates of the other pins. */
  pin(mark, text, taken) {
    const gauge = mark.ports[0]?.cell;
    const cell = this.cells[gauge];
    if (!cell) return;
    const box = this.run.fabric.boxes.findIndex((box) => gauge < box.endCell);
    const rect = this.layout.boxes[box];
    const head = this.pinPlace(rect, cell, this.run.fabric.boxes[box].tier);
    const label = addSVG(this.pins, "text", { "text-anchor": "middle" }, text);
    const width = Math.max(20, label.getBBox().width + 14);
    const side = this.run.fabric.ring ? Math.sign(Math.round(head.x - cell.x)) : 1;
    const middle = head.x + side * (width / 2 - 10);
    const plate = { x: Math.max(width / 2, Math.min(MAP_WIDTH - width / 2, middle)), y: head.y, width, height: 20 };
    const aside = cell.x < 150 ? 22 : -22;
    while (taken.some((other) => Math.abs(other.x - plate.x) < (other.width + width) / 2 && Math.abs(other.y - plate.y) < 20)) {
      plate.x = head.x += aside;
    }
    taken.push(plate);
    setAttributes(label, { x: plate.x, y: plate.y + 4 });
    label.before(addSVG(this.pins, "rect", { ...corners(plate), rx: 10 }));
    // Under the names, unless the line must cross other cells.
    const layer = cell.width < rect.width ? this.pins : this.marks;
    layer.prepend(addSVG(layer, "line", { class: "stem", x1: cell.x, y1: cell.y, x2: head.x, y2: head.y }));
  }
}
