"use strict";
// The time axis that all charts share, and the gestures that move it.

function clock(seconds, decimals = 0) {
  const t = Math.round(seconds * 10 ** decimals) / 10 ** decimals;
  const [hours, minutes] = [Math.floor(t / 3600), Math.floor(t / 60) % 60];
  const rest = (t % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

class TimeAxis {
  constructor(duration) {
    this.duration = Math.max(duration, 1);
    this.charts = [];
    this.showAll();
  }

  show(start, span) {
    this.span = Math.min(Math.max(span, 1), this.duration);
    this.start = Math.min(Math.max(start, 0), this.duration - this.span);
    for (const chart of this.charts) chart.setScale("x", { min: this.start, max: this.start + this.span });
  }

  showAll() {
    this.show(0, this.duration);
  }

  // `share` is how far along the axis the time lies that stays in place.
  zoom(factor, share = 0.5) {
    const span = Math.max(this.span * factor, 1);
    this.show(this.start + (this.span - span) * share, span);
  }

  follow(chart) {
    const area = chart.over;
    const shareAt = (x) => (x - area.getBoundingClientRect().left) / area.clientWidth;
    const pan = (pixels) => this.show(this.start + (pixels / area.clientWidth) * this.span, this.span);
    this.charts.push(chart);
    area.addEventListener("dblclick", () => this.showAll());
    area.addEventListener("wheel", (event) => {
      // A touchpad's pinch arrives as the wheel with Ctrl held.
      if (event.ctrlKey) this.zoom(Math.exp(Math.max(-30, Math.min(event.deltaY, 30)) / 100), shareAt(event.clientX));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX);
      else if (event.shiftKey) pan(event.deltaY);
      else return;
      event.preventDefault();
    }, { passive: false });

    const fingers = new Map();
    area.addEventListener("pointerdown", (event) => {
      if (event.pointerType !== "touch") return;
      fingers.set(event.pointerId, event.clientX);
      chart.setCursor({ left: shareAt(event.clientX) * area.clientWidth, top: 5 }, true, true);
    });
    area.addEventListener("pointermove", (event) => {
      if (!fingers.has(event.pointerId)) return;
      const before = fingers.get(event.pointerId);
      const other = [...fingers].find(([id]) => id !== event.pointerId)?.[1];
      fingers.set(event.pointerId, event.clientX);
      if (other === undefined) pan(before - event.clientX);
      else this.zoom(Math.max(Math.abs(before - other), 20) / Math.max(Math.abs(event.clientX - other), 20), shareAt(other));
    });
    for (const end of ["pointerup", "pointercancel"]) area.addEventListener(end, (event) => fingers.delete(event.pointerId));
  }
}
