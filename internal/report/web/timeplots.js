// The cursor that the plots over time share with the slider.

const THINNEST_CURSOR = 1.5;

class TimePlots {
  /** @param {Run} run @param {(frame: number) => void} seek */
  constructor(run, seek) {
    this.run = run;
    this.plots = pictures.filter((picture) => picture.readouts.length > 0).map((picture) => {
      const { left, right, top, bottom } = picture.area;
      const visibility = run.frames.length > 1 ? "visible" : "hidden";
      const cursor = addSVG(picture.svg, "rect", { class: "cursor", y: top, height: bottom - top, visibility });
      return { picture, cursor, left, width: right - left };
    });
    for (const { picture } of this.plots) {
      const drag = (/** @type {PointerEvent} */ event) => {
        const share = picture.shareAt(event);
        if (event.buttons === 1) seek(Math.max(0, run.edges.findIndex((edge) => edge >= share) - 1));
      };
      picture.figure.classList.add("timed");
      picture.svg.addEventListener("pointerdown", drag);
      picture.svg.addEventListener("pointermove", drag);
    }
  }

  /** @param {number} frame */
  show(frame) {
    const from = this.run.edges[frame];
    const length = this.run.edges[frame + 1] - from;
    for (const { picture, cursor, left, width } of this.plots) {
      setAttributes(cursor, { x: left + from * width, width: Math.max(THINNEST_CURSOR, length * width) });
      picture.readout.textContent = picture.readouts[frame];
    }
  }
}
