// The operator's page. Whatever comes from the service is set as text, and never as markup.
"use strict";

const REFRESH_MS = 1000;
const LEFT = 60, RIGHT = 990, TOP = 10, BOTTOM = 275;
const BELIEVED = ["learned", "step", "frozen", "bad inputs"];
const OUTCOMES = {
  learned: "The sensor has learned from it.",
  step: "The sensor has learned from it, as a sudden change in the process.",
  frozen: "It is recorded, but learning is frozen.",
  "bad inputs": "It is recorded, but that sample had bad inputs.",
  wild: "It was not used, as it is too far from what was expected.",
  held: "It was not used, as it repeats the last value.",
  stuck: "It was not used, as the measurement seems to be stuck.",
  invalid: "It was not used, as it is not a valid value. You can send another.",
  unknown: "It was not used, as there is no such sample.",
  repeated: "It was not used, as that sample already has a measurement.",
  expired: "It was not used, as that sample is too old.",
};
const CORRECTIONS = {
  bias: "Bias of all samples",
  group_bias: "Bias of this product",
  regression: "Learned from the inputs",
  recent_errors: "From the latest errors",
  other: "Limits, fading and fallbacks",
};
const byId = (id) => document.getElementById(id);
let estimates = [], chosen = null;

const shown = (value, digits = 5) =>
  typeof value === "number" ? String(Number(value.toPrecision(digits))) : String(value ?? "–");
const signed = (value) => (value > 0 ? "+" : "") + shown(value, 4);
const percent = (share) => `${Math.round(100 * share)}%`;
const when = (own) => new Date(1000 * (own.time ?? own.clock)).toLocaleString();

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.textContent = text;
  return node;
}

function table(header, rows) {
  const line = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  return element("table", line("th", header), ...rows.map((cells) => line("td", cells)));
}

async function call(path, body) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    signal: AbortSignal.timeout(5000),
  });
  byId("login").hidden = response.status !== 401;
  const answer = await response.json();
  if (!response.ok) throw new Error(response.status === 401 ? "enter the token" : answer.detail);
  return answer;
}

const ofSensor = (path, body) => call(`sensors/${byId("sensor").value}/${path}`, body);
const xOf = (at) => LEFT + ((RIGHT - LEFT) * at) / Math.max(estimates.length - 1, 1);

function drawTrend() {
  const known = estimates.map((own, at) => ({ ...own, x: xOf(at) })).filter((own) => own.low !== null);
  const believed = known.filter((own) => BELIEVED.includes(own.outcome)).map((own) => own.measured);
  const values = [...known.flatMap((own) => [own.low, own.high]), ...believed];
  if (!values.length) return byId("trend").replaceChildren();
  const least = Math.min(...values), span = Math.max(...values) - least || 1;
  const yOf = (value) => BOTTOM - (BOTTOM - TOP) * Math.min(Math.max((value - least) / span, 0), 1);
  const points = (rows, name) => rows.map((own) => `${own.x},${yOf(own[name])}`).join(" ");
  const parts = [];
  for (const share of [0, 0.25, 0.5, 0.75, 1]) {
    const y = yOf(least + share * span);
    parts.push(shape("line", { x1: LEFT, x2: RIGHT, y1: y, y2: y, class: "grid" }));
    parts.push(shape("text", { x: LEFT - 6, y: y + 4, "text-anchor": "end" }, shown(least + share * span, 4)));
  }
  parts.push(
    shape("text", { x: LEFT, y: 295 }, when(estimates[0])),
    shape("text", { x: RIGHT, y: 295, "text-anchor": "end" }, when(estimates.at(-1))),
    shape("polygon", { points: `${points(known, "high")} ${points([...known].reverse(), "low")}`, class: "band" }),
    shape("polyline", { points: points(known, "value"), class: "line" }),
  );
  for (const { x, key, status, measured, outcome } of known) {
    if (key === chosen) parts.push(shape("line", { x1: x, x2: x, y1: TOP, y2: BOTTOM, class: "chosen" }));
    if (status !== "ok") parts.push(shape("rect", { x: x - 2, y: BOTTOM + 2, width: 4, height: 5, class: "flag" }));
    if (measured === null) continue;
    const y = yOf(measured), cross = `M${x - 4} ${y - 4}l8 8m0 -8l-8 8`;
    parts.push(BELIEVED.includes(outcome) ? shape("circle", { cx: x, cy: y, r: 2.5 }) : shape("path", { d: cross, class: "unused" }));
  }
  byId("trend").replaceChildren(...parts);
}

function showLatest(health, clock) {
  const last = estimates.at(-1), age = last ? clock - last.clock : 0;
  const usual = last ? (last.clock - estimates[0].clock) / Math.max(estimates.length - 1, 1) : 0;
  const isStale = age > Math.max(5 * usual, 10);
  byId("output").textContent = health.output;
  byId("value").textContent = shown(last?.value);
  byId("interval").textContent = last ? `from ${shown(last.low)} to ${shown(last.high)}` : "";
  byId("status").textContent = !last ? "There is no estimate yet."
    : `Sample ${last.key}, ${Math.round(age)} s ago: ${isStale ? "no longer current" : last.status}`;
  byId("status").className = last?.status === "ok" && !isStale ? "" : "doubtful";
  document.body.className = isStale ? "stale" : "";
}

function showHealth({ rmse, bias, coverage, model_rmse: own, shadow, alarms }) {
  byId("alarms").replaceChildren(...alarms.map((text) => element("li", `Alarm: ${text}`)));
  byId("accuracy").textContent = rmse === null ? "No measurement has arrived yet."
    : `The recent error is about ${shown(rmse, 3)} (RMSE), with a bias of ${signed(bias)}. The intervals ` +
      `held ${percent(coverage)} of the measurements. Uncorrected, the model's error is ${shown(own, 3)}.`;
  byId("shadow").textContent = !shadow ? "No second model is running."
    : !shadow.measurements ? `The model ${shadow.model} is waiting for measurements.`
    : `On the same ${shadow.measurements} measurements, the model ${shadow.model} has an error of ` +
      `${shown(shadow.rmse, 3)}, and the one in service ${shown(shadow.active_rmse, 3)}.`;
}

async function explain(key) {
  let parts;
  try {
    const own = await ofSensor(`explain?key=${encodeURIComponent(key)}`), rules = own.rules;
    const corrections = Object.entries(own.corrections).filter(([, value]) => value);
    const measured = own.outcome ? `Measured ${shown(own.measured)}. ${OUTCOMES[own.outcome] ?? ""}` : "Not measured yet.";
    parts = [
      element("p", `Sample ${key}, ${when(own)}: ${own.status}. ${measured}`),
      table(["Part", "Value"], [
        [`The model ${own.model}`, shown(own.model_value)],
        ...corrections.map(([name, value]) => [CORRECTIONS[name], signed(value)]),
        ["The estimate", `${shown(own.value)} (${shown(own.low)} to ${shown(own.high)})`],
      ]),
      table(["Input", "Read", "Used"], Object.entries(own.used).map(([name, used]) => [name, shown(own.readings[name]), shown(used)])),
      table(["Rule", "Fires", "Effect"], rules.rules.slice(0, 5).map((rule) => [rule.text, shown(rule.upper, 2), signed(rule.effect)])),
    ];
  } catch (error) {
    parts = [element("p", error.message)];
  }
  byId("explanation").replaceChildren(element("h2", "Explanation"), ...parts);
}

async function refresh() {
  try {
    const sensors = await call("sensors"), list = byId("sensor");
    if (!list.length) list.append(...Object.keys(sensors).map((name) => new Option(name)));
    const name = list.value, recent = await ofSensor("recent");
    if (name !== list.value) return;
    estimates = recent.estimates;
    showLatest(sensors[name], recent.clock);
    showHealth(sensors[name]);
    drawTrend();
  } catch (error) {
    byId("alarms").replaceChildren(element("li", `This page is not up to date: ${error.message}`));
    byId("status").textContent = "No longer current";
    document.body.className = "stale";
  }
}

byId("trend").addEventListener("click", (event) => {
  const box = byId("trend").getBoundingClientRect(), x = (1000 * (event.clientX - box.left)) / box.width;
  const share = Math.min(Math.max((x - LEFT) / (RIGHT - LEFT), 0), 1);
  if (!estimates.length) return;
  byId("key").value = chosen = estimates[Math.round(share * (estimates.length - 1))].key;
  byId("time").value = "";
  drawTrend();
  explain(chosen);
});

byId("lab").addEventListener("submit", async (event) => {
  event.preventDefault();
  const key = byId("key").value, time = byId("time").value;
  const sample = { ...(key && { key }), ...(time && { time: new Date(time).getTime() / 1000 }) };
  try {
    const { outcome } = await ofSensor("observe", { value: byId("measured").valueAsNumber, ...sample });
    byId("outcome").value = OUTCOMES[outcome] ?? outcome;
    if (key) explain(key);
  } catch (error) {
    byId("outcome").value = `It may not have been recorded: ${error.message}`;
  }
});

byId("time").addEventListener("input", () => (byId("key").value = ""));

byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value);
  refresh();
});

byId("sensor").addEventListener("change", () => {
  byId("key").value = chosen = "";
  refresh();
});

(async function loop() {
  await refresh();
  setTimeout(loop, REFRESH_MS);
})();
