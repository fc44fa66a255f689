// Draws the report's charts from the JSON in the page.

const data = JSON.parse(document.getElementById("data").textContent);
const series = data.series;
const axis = new TimeAxis(data.duration);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const ATTENTION = [["Not seen", "quiet"], ["Attentive", "good"], ["Not attentive", "level1"], ["Eyes shut or phone", "level3"]];
const FONT = `11px ${getComputedStyle(document.body).fontFamily}`;
const TIME_STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400, 604800];
let system = data.systems[data.units];

function element(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

// Calls `paint` with the canvas clipped to the plot, and a function from time to canvas pixels.
const painter = (paint) => (chart) => {
  const { ctx, bbox } = chart;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  paint(ctx, bbox, (t) => chart.valToPos(t, "x", true), chart);
  ctx.restore();
};

const paintGaps = painter((ctx, box, xOf) => {
  ctx.beginPath();
  for (const [start, end] of data.gaps) ctx.rect(xOf(start), box.top, Math.max(xOf(end) - xOf(start), 3), box.height);
  ctx.clip();
  ctx.fillStyle = colour("line");
  ctx.fill();
  ctx.beginPath();
  for (let x = -box.height; x < box.width; x += 7 * devicePixelRatio) {
    ctx.moveTo(box.left + x, box.top + box.height);
    ctx.lineTo(box.left + x + box.height, box.top);
  }
  Object.assign(ctx, { strokeStyle: colour("soft"), lineWidth: devicePixelRatio, globalAlpha: 0.5 }).stroke();
});

// The most urgent last, so that it lies on top.
const marked = data.alerts.map((alert, index) => ({ ...alert, index })).sort((a, b) => a.level - b.level);
const alertPainter = (paint) => painter((ctx, box, xOf) => {
  const colours = [1, 2, 3].map((level) => colour(`level${level}`));
  const inView = marked.filter(({ t }) => t >= axis.start && t <= axis.start + axis.span);
  for (const alert of inView) {
    ctx.fillStyle = colours[Math.min(Math.max(alert.level, 1), 3) - 1];
    paint(ctx, box, xOf(alert.t), inView.length);
  }
});
const paintAlertLines = alertPainter((ctx, box, x, count) => {
  ctx.globalAlpha = Math.max(0.12, Math.min(0.6, 12 / count));
  ctx.fillRect(Math.round(x - devicePixelRatio / 2), box.top, devicePixelRatio, box.height);
});
const paintAlertPins = alertPainter((ctx, box, x) => {
  ctx.beginPath();
  ctx.arc(x, box.top + box.height / 2, 6 * devicePixelRatio, 0, 2 * Math.PI);
  ctx.fill();
  Object.assign(ctx, { strokeStyle: colour("card"), lineWidth: 1.5 * devicePixelRatio }).stroke();
});

// Each column of pixels shows the share of its time spent in each state, so the strip reads at any zoom.
const paintAttention = painter((ctx, box, xOf, chart) => {
  const colours = ATTENTION.map(([, name]) => colour(name));
  for (let x = box.left; x < box.left + box.width; x++) {
    const [first, next] = [x, x + 1].map((edge) => chart.valToIdx(chart.posToVal(edge, "x", true)));
    if (Math.abs(series.t[first] - chart.posToVal(x, "x", true)) > 0.75 + axis.span / box.width) continue;
    const counts = [0, 0, 0, 0];
    const end = Math.max(next, first + 1);
    for (let i = first; i < end; i++) if (series.attention[i] !== null) counts[series.attention[i]]++;
    let y = box.top + box.height;
    for (const state of [3, 2, 1, 0]) {
      const height = (counts[state] / (end - first)) * box.height;
      ctx.fillStyle = colours[state];
      ctx.fillRect(x, (y -= height), 1, height);
    }
  }
});

function alertAt(chart) {
  const away = (alert) => Math.abs(chart.valToPos(alert.t, "x") - chart.cursor.left);
  return marked.filter((alert) => away(alert) < 10).sort((a, b) => away(a) - away(b))[0];
}

const fromZero = (least, most = Infinity) => (_, low, high) => [Math.min(0, low ?? 0), Math.min(Math.max(high * 1.08, least), most)];
const aroundZero = (_, low, high) => [-1, 1].map((side) => side * 1.1 * Math.max(0.6, -low, high));
const line = (name, fill) => ({ stroke: colour(name), width: 1.6, fill: fill && `${colour(name)}1c` });

function drivingCharts() {
  const speed = (sigmas) => series.speed.map((mps, i) => (mps === null ? null : (mps + sigmas * series.std[i]) * system.per_mps));
  return [
    data.alerts.length && {
      title: "Alerts", height: 26, paint: paintAlertPins, opensAlerts: true,
      read: (_, chart) => alertAt(chart)?.title ?? "",
    },
    series.speed && {
      title: "Speed", unit: `${system.speed}, with its 95% band`, height: 170, range: fromZero(20),
      columns: [speed(0), speed(2), speed(-2)], lines: [line("blue"), { width: 0 }, { width: 0 }],
      bands: [{ series: [2, 3], fill: `${colour("blue")}30` }],
      known: series.speed,
      read: (i) => `${(series.speed[i] * system.per_mps).toFixed(0)} ± ${(2 * series.std[i] * system.per_mps).toFixed(0)} ${system.speed}`,
    },
    series.lead && {
      title: "Lead vehicle", unit: "m ahead", range: fromZero(20), columns: [series.lead], lines: [line("violet", true)],
      read: (i) => `${series.lead[i].toFixed(1)} m`,
    },
    series.headway && {
      title: "Headway", unit: "s behind it", range: fromZero(3, 6), columns: [series.headway], lines: [line("violet")],
      read: (i) => `${series.headway[i].toFixed(1)} s`,
    },
    series.offset && {
      title: "Lane offset", unit: "m right of the middle", range: aroundZero, columns: [series.offset], lines: [line("teal", true)],
      read: (i) => `${Math.abs(series.offset[i]).toFixed(2)} m ${series.offset[i] < 0 ? "left" : "right"}`,
    },
    series.attention && {
      title: "Attention", height: 36, paint: paintAttention, key: ATTENTION, known: series.attention,
      read: (i) => ATTENTION[series.attention[i]][0],
    },
  ];
}

const unitCharts = () => [
  series.latency && {
    title: "Latency", unit: "ms from capture to result", range: fromZero(10), columns: [series.latency], lines: [line("blue", true)],
    read: (i) => `${series.latency[i].toFixed(1)} ms`,
  },
  series.temperature && {
    title: "Temperature", unit: "°C", range: (_, low, high) => [Math.min(40, low - 2), Math.max(85, high + 2)],
    columns: [series.temperature], lines: [line("level2")], read: (i) => `${series.temperature[i].toFixed(0)} °C`,
  },
];

function addChart(parent, spec, withTimes) {
  const title = element(parent, "div", "chart-title");
  element(title, "h3", "", spec.title);
  if (spec.unit) element(title, "span", "soft", spec.unit);
  for (const [words, name] of spec.key ?? []) element(title, "span", "soft", words).prepend(element(title, "span", `dot ${name}`));
  const readout = element(title, "output");
  const known = spec.known ?? spec.columns?.[0];
  const look = { stroke: colour("soft"), font: FONT, ticks: { show: false }, grid: { stroke: colour("line"), width: 1 } };
  const showReading = (chart) => {
    const i = chart.cursor.idx;
    const words = i == null || chart.cursor.left < 0 ? "" : known?.[i] === null ? "–" : spec.read(i, chart);
    readout.textContent = words && `${words} at ${clock((spec.opensAlerts && alertAt(chart).t) || series.t[i], 1)}`;
  };
  const zoomToSelection = (chart) => {
    const [start, end] = [0, chart.select.width].map((x) => chart.posToVal(chart.select.left + x, "x"));
    if (chart.select.width > 4) axis.show(start, end - start);
    for (const each of axis.charts) each.setSelect({ left: 0, width: 0 }, false);
  };
  const holder = element(parent, "div");
  const chart = new uPlot({
    width: holder.clientWidth,
    height: (spec.height ?? 96) + (withTimes ? 24 : 0),
    padding: [spec.paint ? 3 : 8, 10, withTimes ? 0 : spec.paint ? 3 : 8, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { setScale: false }, sync: { key: "time", filters: { pub: (type) => type.match(/move|leave|enter/) } }, bind: { dblclick: () => null } },
    scales: { x: { time: false, min: axis.start, max: axis.start + axis.span }, y: { range: spec.range ?? [0, 1] } },
    series: [{}, ...(spec.lines ?? [{ width: 0 }]).map((style) => ({ ...style, points: { show: false } }))],
    bands: spec.bands,
    axes: [
      { ...look, size: withTimes ? 26 : 0, space: 64, incrs: TIME_STEPS, values: (_, times, ...rest) => times.map((t) => (withTimes ? clock(t, rest[2] < 1 ? 1 : 0) : "")) },
      { ...look, size: 40, space: 24, ...(spec.paint && { splits: () => [], values: () => [] }) },
    ],
    hooks: {
      draw: [!spec.opensAlerts && paintAlertLines, spec.paint, data.gaps.length && paintGaps].filter(Boolean),
      setCursor: [showReading],
      setSelect: [zoomToSelection],
    },
  }, [series.t, ...(spec.columns ?? [series.t.map(() => null)])], holder);
  if (spec.opensAlerts) chart.over.addEventListener("click", () => alertAt(chart) && (location.hash = `alert-${alertAt(chart).index}`));
  axis.follow(chart);
}

function drawAll() {
  const scrolled = scrollY;
  for (const chart of axis.charts.splice(0)) chart.destroy();
  for (const [id, specs] of [["driving", drivingCharts()], ["unit", unitCharts()]]) {
    const parent = document.getElementById(id);
    const shown = series.t ? specs.filter(Boolean) : [];
    parent.replaceChildren();
    shown.forEach((spec, index) => addChart(parent, spec, spec.title === "Speed" || index === shown.length - 1));
    if (!shown.length) element(parent, "p", "chart-title soft", "Nothing was measured.");
  }
  scrollTo(0, scrolled);
}

function useUnits(units) {
  system = data.systems[units];
  const each = (selector, change) => document.querySelectorAll(selector).forEach(change);
  each("[data-units]", (button) => button.setAttribute("aria-pressed", button.dataset.units === units));
  each("[data-unit]", (label) => (label.textContent = system[label.dataset.unit]));
  each("[data-mps]", (figure) => (figure.textContent = Math.round(figure.dataset.mps * system.per_mps)));
  each("[data-m]", (figure) => {
    const distance = figure.dataset.m * system.per_m;
    figure.textContent = distance.toFixed(distance < 10 ? 2 : 1);
  });
  drawAll();
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset.units) useUnits(target.dataset.units);
  if (target.dataset.t) {
    axis.show(target.dataset.t - 12, 20);
    document.getElementById("timeline").scrollIntoView({ behavior: "smooth" });
  }
});
document.getElementById("zoom-in").onclick = () => axis.zoom(0.5);
document.getElementById("zoom-out").onclick = () => axis.zoom(2);
document.getElementById("zoom-all").onclick = () => axis.showAll();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
new ResizeObserver(() => {
  for (const chart of axis.charts) {
    const width = chart.root.parentNode.clientWidth;
    if (width !== chart.width) chart.setSize({ width, height: chart.height });
  }
}).observe(document.querySelector("main"));
useUnits(data.units);
document.documentElement.dataset.drawn = axis.charts.length;
