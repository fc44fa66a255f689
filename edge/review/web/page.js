"use strict";
// Asks the unit for pictures and its state, only while the page is on screen.

const token = new URLSearchParams(location.search).get("token") ?? "";
let units = /-(US|GB)$/.test(navigator.language) ? "mph" : "kmh";
const byId = (id) => document.getElementById(id);
const link = (path) => `${path}?${new URLSearchParams({ token, units })}`;
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
const element = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));

async function ask(path) {
  const answer = await fetch(link(path), { signal: AbortSignal.timeout(5000) });
  if (!answer.ok) throw new Error(answer.statusText);
  return answer;
}

async function repeat(ms, step) {
  for (;;) {
    const turn = pause(ms);
    try {
      if (!document.hidden) await step();
    } catch {
      byId("offline").hidden = false;
      await pause(1000);
    }
    await turn;
  }
}

async function showPicture(camera) {
  const [picture, none] = byId(camera).children;
  const jpeg = await (await ask(`${camera}.jpg`)).blob();
  const old = picture.src;
  if (jpeg.size) {
    picture.src = URL.createObjectURL(jpeg);
    await picture.decode();
    URL.revokeObjectURL(old);
  }
  [picture.hidden, none.hidden] = [!jpeg.size, !!jpeg.size];
  if (!jpeg.size) await pause(1000);
}

function showFacts(id, facts) {
  byId(id).replaceChildren();
  for (const [label, value] of Object.entries(facts).filter(([, value]) => value)) {
    const row = element(byId(id), "div");
    element(row, "dt", { textContent: label });
    element(row, "dd", { textContent: value });
  }
}

const figure = (value, decimals, unit) => value != null && `${value.toFixed(decimals)}${unit}`;

async function showState() {
  const { cameras, calibration, advice, aim, health } = await (await ask("state")).json();
  byId("offline").hidden = true;
  byId("aim").textContent = aim.words;
  byId("aim-dot").className = `dot ${aim.tone}`;
  if (calibration) {
    byId("progress").textContent = byId("progress-bar").style.width = `${Math.round(calibration.progress * 100)}%`;
    byId("advice").textContent = [calibration.progress < 1 && "It calibrates itself as you drive.", advice].filter(Boolean).join(" ");
    showFacts("calibration", {
      "Field of view": figure(calibration.fov_deg, 1, `°, ${calibration.lens_source.replace("camera_model", "from the camera")}`),
      Height: figure(calibration.height_m, 2, ` m, ${calibration.height_source}`),
      Pitch: figure(Math.abs(calibration.pitch_deg), 1, calibration.pitch_deg > 0 ? "° down" : "° up"),
      Yaw: figure(Math.abs(calibration.yaw_deg), 1, calibration.yaw_deg > 0 ? "° right" : "° left"),
      Mount: calibration.mount_moved && "has moved",
    });
  }
  const latency = ({ live, timing }) => (live ? figure(timing?.latency_ms, 0, " ms latency") || "running" : "no picture");
  showFacts("health", {
    "Road camera": latency(cameras.road),
    "Cabin camera": latency(cameras.cabin),
    Temperature: figure(health?.temperature_c, 0, health?.throttled ? " °C, throttled" : " °C"),
    Power: health && (health.under_voltage ? "voltage too low" : "good"),
    Memory: figure(health?.resident_mb, 0, " MB"),
    "Disk free": health?.disk_free_mb != null && figure(health.disk_free_mb / 1000, 1, " GB"),
  });
}

async function showDrives() {
  const drives = await (await ask("drives")).json();
  byId("drives").replaceChildren();
  if (!drives.length) element(byId("drives"), "li", { className: "soft", textContent: "None yet." });
  for (const drive of drives) {
    const row = element(byId("drives"), "li", { className: "row" });
    const [words, buttons] = [element(row, "div"), element(row, "div")];
    const alerts = Object.values(drive.alerts).reduce((sum, count) => sum + count, 0);
    const facts = [`${Math.ceil(drive.duration_s / 60)} min`, `${Math.ceil(drive.size_bytes / 1e6)} MB`, `${alerts} alert${alerts === 1 ? "" : "s"}`];
    element(words, "b", { textContent: drive.name });
    element(words, "p", { className: "soft", textContent: facts.join(" · ") + (drive.kept ? " · kept" : "") });
    element(buttons, "a", { className: "button", textContent: "Log", href: link(`drives/${drive.name}/log.zip`) });
    if (drive.has_video) element(buttons, "a", { className: "button", textContent: "With video", href: link(`drives/${drive.name}/all.zip`) });
  }
}

function useUnits(chosen) {
  units = chosen;
  for (const button of document.querySelectorAll("[data-units]")) button.setAttribute("aria-pressed", button.dataset.units === units);
}

document.addEventListener("click", ({ target }) => target.dataset.units && useUnits(target.dataset.units));
useUnits(units);
repeat(120, () => showPicture("road"));
repeat(120, () => showPicture("cabin"));
repeat(1000, showState);
repeat(30000, showDrives);
