// Draws /state. Whatever comes from the cluster reaches the page as a text node or as canvas text, never as markup.
const byId = (id) => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const canvas = byId("stream");
const windows = [0.0001, 0.001, 0.01, 0.1, 1, 10, 60, 600];
const activities = ["kernel", "task", "transfer", "spill"];
const labelWidth = 150;
const axisHeight = 20;

let pausedAt = null; // the end of the window, on the scheduler's clock
let shown = null;
let lanes = [];

const count = (number) => Math.round(number).toLocaleString("en");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

function bytes(number) {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(number) / 3)));
  return `${(number / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function duration(seconds) {
  const units = [[3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"]];
  const [size, unit] = units.find(([least]) => seconds >= least) ?? units.at(-1);
  return `${Number((seconds / size).toPrecision(3))} ${unit}`;
}

// Each activity has a range of hues, and each name a place in it.
function colour(activity, name) {
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.codePointAt(0)) % 1009;
  const [first, range] = { kernel: [150, 100], task: [265, 50], transfer: [22, 24], spill: [345, 20] }[activity];
  return `hsl(${first + (hash % range)} 62% ${38 + (hash % 4) * 6}%)`;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat());
  return made;
}

function swatch(activity, name) {
  const made = element("span", { className: "swatch" });
  made.style.background = colour(activity, name);
  return made;
}

const gauge = (value, max) => element("progress", { value, max: Math.max(max, 1) });

// A column is [heading, class, the cell of a row].
function table(id, rows, ifEmpty, columns) {
  const holder = byId(id);
  if (!getSelection().isCollapsed && holder.contains(getSelection().anchorNode)) return;
  const line = (tag, cell) => element("tr", {}, columns.map((each) => element(tag, { className: each[1] }, cell(each))));
  const lines = [line("th", (each) => each[0]), ...rows.map((row) => line("td", (each) => each[2](row)))];
  holder.replaceChildren(rows.length ? element("table", {}, lines) : element("p", { className: "note" }, ifEmpty));
}

function drawTables(state) {
  table("totals", state.stream.totals, "Nothing ended in this window. Workers record while this page is in view.", [
    ["name", "text", (row) => [swatch(row.activity, row.name), row.name]],
    ["kind", "", (row) => row.activity],
    ["time", "number", (row) => duration(row.seconds)],
    ["times", "number", (row) => count(row.spans)],
    ["tasks", "number", (row) => (row.tasks ? count(row.tasks) : "")],
    ["bytes", "number", (row) => (row.bytes ? bytes(row.bytes) : "")],
  ]);
  table("workers", state.workers, "No workers.", [
    ["worker", "", (row) => row.name + (row.silent ? " (no answer)" : "")],
    ["device", "text", (row) => `${row.device} on ${row.host}`],
    ["device memory", "", (row) => [gauge(row.used, row.limit), bytes(row.used) + (row.limit ? ` of ${bytes(row.limit)}` : "")]],
    ["on host", "number", (row) => bytes(row.on_host)],
    ["on disk", "number", (row) => bytes(row.on_disk)],
    ["in futures", "number", (row) => bytes(row.values)],
    ["tasks", "number", (row) => count(row.tasks)],
  ]);
  table("runs", state.runs, "No graph is running.", [
    ["graph", "", (row) => String(row.id)],
    ["tasks", "text", (row) => [gauge(row.done, row.total), `${count(row.done)} of ${count(row.total)}`]],
    ["rate", "number", (row) => (row.done ? `${count(row.done / row.seconds)}/s` : "")],
    ["so far", "number", (row) => duration(row.seconds)],
    ["left", "number", (row) => (row.done ? duration(((row.total - row.done) * row.seconds) / row.done) : "")],
  ]);
  const running = state.workers.flatMap((worker) => worker.running.map((work) => ({ ...work, worker: worker.name })));
  table("running", running.sort((a, b) => a.start - b.start).slice(0, 50), "", [
    ["worker", "", (row) => row.worker],
    ["is running", "text", (row) => [swatch(row.activity, row.name), row.name]],
    ["so far", "number", (row) => duration(state.now - row.start)],
  ]);
  table("pairs", state.pairs, "No chunk has moved between these workers.", [
    ["from", "", (row) => row.from],
    ["to", "", (row) => row.to],
    ["transports", "text", (row) => row.transports],
    ["bytes", "number", (row) => bytes(row.bytes)],
    ["bandwidth", "number", (row) => `${bytes(row.bandwidth)}/s`],
  ]);
  table("errors", [...state.errors].reverse(), "None.", [
    ["when", "", (row) => `${duration(Math.max(1, Math.round(row.age)))} ago`],
    ["times", "number", (row) => count(row.count)],
    ["error", "text", (row) => row.text],
  ]);
}

const laneHeight = () => (lanes.length > 24 ? 14 : 24);
const columnWidth = () => (canvas.clientWidth - labelWidth) / shown.stream.columns;

const columnOf = ({ end, seconds, columns }, time) => Math.max(0, Math.min(1, 1 - (end - time) / seconds)) * columns;

// A lane has a bar for each stretch of columns, with the name and the figures of the work that is longest there.
function lanesOf({ now, stream, workers }) {
  const made = stream.lanes.map((lane) => ({
    ...lane,
    bars: lane.bars.map(([first, columns, name, spans, tasks, size, busyNs]) => (
      { first, columns, name: stream.names[name], spans, tasks, size, busyNs })),
  }));
  const laneFor = (worker, activity) => made.find((lane) => lane.worker === worker && lane.activity === activity)
    ?? made[made.push({ worker, activity, bars: [] }) - 1];
  for (const worker of workers) {
    for (const { name, activity, start } of worker.running) {
      const first = columnOf(stream, start);
      laneFor(worker.name, activity).bars.push({ first, columns: columnOf(stream, now) - first, name, soFar: now - start });
    }
    // An idle worker gets a lane too, since idleness is often the answer.
    if (!made.some((lane) => lane.worker === worker.name)) laneFor(worker.name, "kernel");
  }
  const rank = (lane) => activities.indexOf(lane.activity);
  return made.sort((a, b) => a.worker.localeCompare(b.worker, "en", { numeric: true }) || rank(a) - rank(b));
}

function hatching(pen, ink) {
  const tile = element("canvas", { width: 8, height: 8 }).getContext("2d");
  Object.assign(tile, { fillStyle: ink, globalAlpha: 0.45 });
  for (let i = 0; i < 8; ++i) tile.fillRect(i, 7 - i, 1, 1);
  return pen.createPattern(tile.canvas, "repeat");
}

function drawStream(state) {
  const { stream } = state;
  lanes = lanesOf(state);
  const [width, height] = [canvas.clientWidth, lanes.length * laneHeight() + axisHeight];
  canvas.style.height = `${height}px`;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  const theme = (name) => getComputedStyle(canvas).getPropertyValue(name);
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  const step = columnWidth();
  const columnNs = (stream.seconds * 1e9) / stream.columns;
  const gaps = stream.gaps.map((gap) => gap.map((time) => columnOf(stream, time)));
  const unknown = hatching(pen, theme("--faint"));
  lanes.forEach(({ worker, activity, bars }, row) => {
    const [top, tall] = [row * laneHeight(), laneHeight() - 3];
    pen.fillStyle = theme("--page");
    pen.fillRect(labelWidth, top, width - labelWidth, tall);
    pen.fillStyle = unknown;
    for (const [from, to] of gaps) pen.fillRect(labelWidth + from * step, top, (to - from) * step, tall);
    pen.fillStyle = theme("--ink");
    pen.fillText(`${worker} ${activity}s`, 0, top + tall / 2, labelWidth - 8);
    for (const { first, columns, name, spans, busyNs } of bars) {
      pen.fillStyle = colour(activity, name);
      // Brief spans must not make an idle worker look busy.
      pen.globalAlpha = columns > 1 || !spans ? 1 : Math.min(1, 0.3 + busyNs / columnNs);
      pen.fillRect(labelWidth + first * step, top, columns * step - (columns > 3 ? 1 : 0), tall);
    }
    pen.globalAlpha = 1;
  });
  pen.fillStyle = theme("--faint");
  for (let tick = 0; tick <= 5; ++tick) {
    pen.textAlign = tick === 0 ? "right" : tick === 5 ? "left" : "center";
    const label = tick ? `−${duration((stream.seconds * tick) / 5)}` : "0";
    pen.fillText(label, width - ((width - labelWidth) * tick) / 5, height - axisHeight / 2);
  }
}

function draw(state) {
  shown = state;
  byId("summary").textContent = [
    plural(state.workers.length, "worker"),
    plural(state.clients, "client"),
    `${plural(state.graphs_running, "graph")} running, ${count(state.graphs_finished)} finished`,
    `${plural(state.tasks_pending, "submitted task")} pending`,
  ].join(" · ");
  const age = state.now - state.stream.end;
  const { gaps, dropped } = state.stream;
  byId("when").textContent = [
    pausedAt !== null ? "paused" : age > 2 && `until ${duration(Math.round(age))} ago`,
    gaps.length && "hatched time is not on record",
    gaps.length && dropped && `${plural(dropped, "older span")} dropped`,
  ].filter(Boolean).join(" · ");
  drawStream(state);
  drawTables(state);
}

const columnAt = (event) => (event.offsetX - labelWidth) / columnWidth();

function describe(event) {
  const lane = event && lanes[Math.floor(event.offsetY / laneHeight())];
  const bar = lane?.bars.findLast(({ first, columns }) => columnAt(event) >= first && columnAt(event) < first + columns);
  if (!bar) return "Point at a bar to read it. Click to zoom in.";
  const { name, spans, tasks, size, busyNs, soFar } = bar;
  if (soFar) return `${name} on ${lane.worker}: running for ${duration(soFar)}`;
  const others = spans > 1 ? ` and ${count(spans - 1)} more` : "";
  const figures = spans ? `: ${duration(busyNs / 1e9)}, ${tasks ? `${plural(tasks, "task")}, ` : ""}${bytes(size)}` : "";
  return `${name}${others} on ${lane.worker}${figures}`;
}

let latestRequest = 0;
let timer = 0;

async function refresh() {
  clearTimeout(timer);
  const request = ++latestRequest;
  // Workers stop recording soon after the last request, so a hidden or paused page costs them nothing.
  if (document.hidden) return;
  const columns = Math.max(1, Math.min(4000, canvas.clientWidth - labelWidth));
  const query = new URLSearchParams({ seconds: byId("window").value, columns });
  if (pausedAt !== null) query.set("end", pausedAt);
  let trouble = "";
  try {
    const response = await fetch(`state?${query}`, { headers: { Authorization: `Bearer ${token}` } });
    if (!response.ok) throw new Error(await response.text());
    const state = await response.json();
    if (request === latestRequest) draw(state);
  } catch (error) {
    trouble = `Not up to date: ${error instanceof TypeError ? "the scheduler cannot be reached." : error.message}`;
  }
  if (request !== latestRequest) return;
  byId("trouble").textContent = trouble;
  if (pausedAt === null || trouble) timer = setTimeout(refresh, 500);
}

function pauseAt(end) {
  pausedAt = end;
  byId("pause").textContent = end === null ? "Pause" : "Follow";
  refresh();
}

byId("window").append(...windows.map((seconds) => new Option(duration(seconds), seconds, false, seconds === 10)));
byId("window").onchange = document.onvisibilitychange = refresh;
onresize = () => shown && draw(shown);
byId("pause").onclick = () => pauseAt(pausedAt === null && shown ? shown.stream.end : null);
byId("pointed").textContent = describe();
canvas.onmousemove = (event) => (byId("pointed").textContent = describe(event));
canvas.onclick = (event) => {
  if (!lanes.some((lane) => lane.bars.length) || columnAt(event) < 0) return;
  const { end, seconds, columns } = shown.stream;
  const closer = windows.findLast((each) => each < seconds) ?? seconds;
  byId("window").value = closer;
  pauseAt(end - seconds * (1 - columnAt(event) / columns) + closer / 2);
};
refresh();
