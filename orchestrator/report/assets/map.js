// The map. While it moves, the last picture is only shifted and scaled; it is drawn again once it rests.

const PHYSICAL = "#1c2733", VIRTUAL = "#e8710a";
const FLOW_COLOURS = ["#b9d3ea", "#7fb0da", "#4688c4", "#1f5fa8", "#0b2f66"];
const SPEED_COLOURS = ["#a50f15", "#ef6548", "#f2c14e", "#7cc0b4", "#1b7f79"];
const SPEED_SHARES = [0.25, 0.5, 0.7, 0.85];
const WIDTHS = [0.8, 1.2, 1.8, 2.6, 3.6];
const REST_MS = 120, REACH_PX = 9;

const clock = (s) => [Math.floor(s / 3600), Math.floor(s / 60) % 60].map((it) => String(it).padStart(2, "0")).join(":");
const classOf = (value, limits) => limits.reduce((passed, limit) => passed + (value >= limit), 0);
const sum = (values) => values.reduce((a, b) => a + b, 0);

function element(tag, text = "", style = {}) {
  const made = document.createElement(tag);
  made.textContent = text;
  Object.assign(made.style, style);
  return made;
}

function roundDown(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [5, 2, 1].find((step) => step * power <= value * 1.0001);
}

class TrafficMap {
  constructor(root, roads, traffic, sensors, onSensor) {
    Object.assign(this, { root, roads, traffic, sensors, onSensor });
    this.canvas = root.querySelector("canvas");
    this.picture = document.createElement("canvas");
    this.xy = Float64Array.from(roads.steps);
    for (let i = 2; i < this.xy.length; i++) this.xy[i] += this.xy[i - 2];
    this.starts = [0];
    for (const size of roads.sizes) this.starts.push(this.starts.at(-1) + 2 * size);

    const totals = traffic.flow.map(sum), peak = totals.indexOf(Math.max(...totals));
    const busy = traffic.flow[peak].filter(Boolean).sort((a, b) => a - b);
    const top = Math.max(20, busy[Math.floor(0.995 * busy.length)] ?? 0);
    this.flowLimits = [...new Set([20, 7, 2.6, 1].map((part) => roundDown(top / part)))];
    Object.assign(this.control("frame"), { max: totals.length - 1, value: peak });
    this.listJams();
    this.listen();
    new ResizeObserver(() => this.canvas.clientWidth && (this.view ? this.draw() : this.fit())).observe(this.canvas);
  }

  control(name) { return this.root.querySelector(`[data-control=${name}]`); }
  get frame() { return Number(this.control("frame").value); }
  get showsSensors() { return this.control("sensors")?.checked; }

  toScreen(x, y) {
    const { view, canvas } = this;
    return [(x - view.x) * view.scale + canvas.clientWidth / 2, (view.y - y) * view.scale + canvas.clientHeight / 2];
  }

  toWorld(left, top) {
    const { view, canvas } = this;
    return [view.x + (left - canvas.clientWidth / 2) / view.scale, view.y - (top - canvas.clientHeight / 2) / view.scale];
  }

  fit() {
    const low = [Infinity, Infinity], high = [-Infinity, -Infinity];
    this.xy.forEach((value, i) => { low[i % 2] = Math.min(low[i % 2], value); high[i % 2] = Math.max(high[i % 2], value); });
    this.wholeScale = 0.94 * Math.min(this.canvas.clientWidth / (high[0] - low[0] + 1), this.canvas.clientHeight / (high[1] - low[1] + 1));
    this.view = { x: (low[0] + high[0]) / 2, y: (low[1] + high[1]) / 2, scale: this.wholeScale };
    this.draw();
  }

  zoom(factor, left = this.canvas.clientWidth / 2, top = this.canvas.clientHeight / 2) {
    const before = this.toWorld(left, top);
    this.view.scale = Math.min(20, Math.max(this.wholeScale / 2, this.view.scale * factor));
    const after = this.toWorld(left, top);
    this.move(before[0] - after[0], before[1] - after[1]);
  }

  move(east, north) {
    this.view.x += east;
    this.view.y += north;
    const { drawn, canvas } = this, grown = this.view.scale / drawn.scale;
    const [left, top] = this.toScreen(drawn.x, drawn.y);
    const width = canvas.clientWidth * grown, height = canvas.clientHeight * grown, pen = canvas.getContext("2d");
    pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
    pen.drawImage(this.picture, left - width / 2, top - height / 2, width, height);
    clearTimeout(this.rest);
    this.rest = setTimeout(() => this.draw(), REST_MS);
  }

  draw() {
    const { canvas, picture, traffic } = this, width = canvas.clientWidth, height = canvas.clientHeight;
    if (!width) return;
    const [pen, screen] = [picture, canvas].map((it) => {
      Object.assign(it, { width: width * devicePixelRatio, height: height * devicePixelRatio });
      const context = it.getContext("2d");
      context.scale(devicePixelRatio, devicePixelRatio);
      return context;
    });
    this.drawRoads(pen, width, height);
    if (this.showsSensors) this.drawSensors(pen);
    const barM = roundDown(120 / this.view.scale), barPx = barM * this.view.scale;
    Object.assign(pen, { fillStyle: PHYSICAL, font: "12px system-ui", textAlign: "right" });
    pen.fillRect(width - 12 - barPx, height - 14, barPx, 2);
    pen.fillText(barM < 1000 ? `${barM} m` : `${barM / 1000} km`, width - 12, height - 20);
    screen.drawImage(picture, 0, 0, width, height);
    this.drawn = { ...this.view };
    this.root.querySelector("output").textContent = traffic.bounds.slice(this.frame, this.frame + 2).map(clock).join("–");
    this.drawLegend();
  }

  drawRoads(pen, width, height) {
    const { xy, starts, view: { scale } } = this, bySpeed = this.control("metric").value === "speed";
    const flow = this.traffic.flow[this.frame], speed = this.traffic.speed[this.frame];
    const [left, top] = this.toScreen(0, 0), thicker = Math.min(2, Math.max(1, Math.sqrt(scale * 6)));
    const layers = new Map();
    for (let edge = 0; edge < flow.length; edge++) {
      const from = starts[edge], to = starts[edge + 1], reach = scale * (Math.abs(xy[from] - xy[to - 2]) + Math.abs(xy[from + 1] - xy[to - 1]) + 500);
      const x = left + xy[from] * scale, y = top - xy[from + 1] * scale;
      if (x < -reach || x > width + reach || y < -reach || y > height + reach) continue;
      const size = classOf(flow[edge], this.flowLimits), empty = bySpeed ? speed[edge] === null : !flow[edge];
      const colour = bySpeed ? classOf(speed[edge] / this.roads.limits[edge], SPEED_SHARES) : size;
      // Busy roads go on top of quiet ones, and slow ones on top of quick ones.
      const order = empty ? -1 : 10 * size + (bySpeed ? 4 - colour : 0);
      if (!layers.has(order)) {
        layers.set(order, { edges: [], strokeStyle: empty ? "#dcdfe2" : (bySpeed ? SPEED_COLOURS : FLOW_COLOURS)[colour], lineWidth: empty ? 0.7 : WIDTHS[size] * thicker });
      }
      layers.get(order).edges.push(edge);
    }
    for (const order of [...layers.keys()].sort((a, b) => a - b)) {
      const { edges, strokeStyle, lineWidth } = layers.get(order);
      Object.assign(pen, { strokeStyle, lineWidth, lineCap: lineWidth > 1 ? "square" : "butt", lineJoin: "bevel" });
      edges.forEach((edge, drawn) => {
        if (drawn % 200 === 0) pen.beginPath();
        // Each direction moves to its own right, so that neither hides the other.
        const from = starts[edge], to = starts[edge + 1], east = xy[to - 2] - xy[from], north = xy[to - 1] - xy[from + 1];
        const aside = Math.max(0, lineWidth / 2 - 1.2 * scale) / (Math.hypot(east, north) || 1);
        for (let i = from; i < to; i += 2) {
          pen[i === from ? "moveTo" : "lineTo"](left + xy[i] * scale + north * aside, top - xy[i + 1] * scale + east * aside);
        }
        if (drawn % 200 === 199 || drawn === edges.length - 1) pen.stroke();
      });
    }
  }

  drawSensors(pen) {
    const { rows, from, to } = this.sensors, radius = Math.min(6, Math.max(2.5, 9 * Math.sqrt(this.view.scale)));
    rows.forEach((row, index) => {
      const a = this.toScreen(...from[index]), b = this.toScreen(...to[index]), size = radius + 3 * (row.sensor_id === this.picked);
      Object.assign(pen, { strokeStyle: VIRTUAL, lineWidth: 1.5 });
      pen.beginPath(); pen.moveTo(...a); pen.lineTo(...b); pen.stroke();
      Object.assign(pen, { strokeStyle: "white", lineWidth: 1, fillStyle: VIRTUAL });
      if (row.virtual_edge_id !== null) { pen.beginPath(); pen.rect(b[0] - size, b[1] - size, 2 * size, 2 * size); pen.fill(); pen.stroke(); }
      pen.fillStyle = PHYSICAL;
      pen.beginPath(); pen.arc(...a, size + 0.5, 0, 2 * Math.PI); pen.fill(); pen.stroke();
    });
  }

  drawLegend() {
    const bySpeed = this.control("metric").value === "speed";
    const limits = bySpeed ? SPEED_SHARES.map((it) => 100 * it) : this.flowLimits;
    const line = (mark, text) => { const row = element("div"); row.append(mark, text); return row; };
    const rows = [0, ...limits].map((low, i) => line(
      element("i", "", { height: `${bySpeed ? 4 : WIDTHS[i] + 1}px`, background: (bySpeed ? SPEED_COLOURS : FLOW_COLOURS)[i] }),
      i === 0 ? `under ${limits[0]}` : i === limits.length ? `${low} and over` : `${low}–${limits[i]}`,
    ));
    rows.push(line(element("i", "", { height: "2px", background: "#dcdfe2" }), "no traffic"));
    if (this.showsSensors) rows.push(line(element("i", "●", { color: PHYSICAL }), "sensor"), line(element("i", "■", { color: VIRTUAL }), "its virtual sensor"));
    this.root.querySelector(".legend").replaceChildren(element("b", bySpeed ? "% of the speed limit" : "Vehicles an hour"), ...rows);
  }

  sensorAt(left, top) {
    const [x, y] = this.toWorld(left, top);
    let nearest, least = REACH_PX / this.view.scale;
    for (const points of this.showsSensors ? [this.sensors.from, this.sensors.to] : []) {
      points.forEach(([east, north], index) => {
        const away = Math.hypot(east - x, north - y);
        if (away < least) [nearest, least] = [this.sensors.rows[index], away];
      });
    }
    return nearest;
  }

  edgeAt(left, top) {
    const { xy, starts } = this, [x, y] = this.toWorld(left, top);
    let nearest, least = (REACH_PX / this.view.scale) ** 2;
    for (let edge = 0; edge < starts.length - 1; edge++) {
      for (let i = starts[edge]; i < starts[edge + 1] - 2; i += 2) {
        const east = xy[i + 2] - xy[i], north = xy[i + 3] - xy[i + 1], dx = x - xy[i], dy = y - xy[i + 1];
        const along = Math.min(1, Math.max(0, (dx * east + dy * north) / (east * east + north * north || 1)));
        const away = (dx - along * east) ** 2 + (dy - along * north) ** 2;
        if (away < least) [nearest, least] = [edge, away];
      }
    }
    return nearest;
  }

  describe(left, top) {
    const sensor = this.sensorAt(left, top);
    if (sensor) {
      const error = sensor.held_out_rmse === null ? "" : `\nheld-out RMSE ${sensor.held_out_rmse.toFixed(1)}`;
      const virtual = sensor.virtual_edge_id === null ? "no virtual sensor" : `virtual on ${sensor.virtual_edge_id}, ${Math.round(sensor.distance_m)} m away${error}`;
      return `Sensor ${sensor.sensor_id} on ${sensor.edge_id}\n${virtual}`;
    }
    const edge = this.edgeAt(left, top), speed = this.traffic.speed[this.frame][edge];
    if (edge === undefined) return "";
    return `Edge ${this.roads.ids[edge]}\n${this.traffic.flow[this.frame][edge]} vehicles an hour\n${speed === null ? "" : `${speed} km/h, `}limit ${this.roads.limits[edge]} km/h`;
  }

  pick(sensorId) {
    this.picked = sensorId;
    this.draw();
  }

  listJams() {
    for (const { edge, hours, frame } of this.traffic.jams) {
      const button = element("button", `${this.roads.ids[edge]}\n${hours} h, most from ${clock(this.traffic.bounds[frame])}`), item = element("li");
      button.onclick = () => {
        const end = this.starts[edge + 1];
        this.view = { x: this.xy[end - 2], y: this.xy[end - 1], scale: Math.max(this.wholeScale, 0.7) };
        this.control("frame").value = frame;
        this.control("metric").value = "speed";
        this.draw();
      };
      item.append(button);
      this.root.querySelector(".jams").append(item);
    }
  }

  listen() {
    const { canvas } = this, tip = this.root.querySelector(".tip");
    let last, dragged;
    for (const name of ["metric", "frame", "sensors"]) this.control(name)?.addEventListener("input", () => this.draw());
    for (const button of this.root.querySelectorAll("[data-zoom]")) button.onclick = () => Number(button.dataset.zoom) ? this.zoom(Number(button.dataset.zoom)) : this.fit();
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      tip.hidden = true;
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
    }, { passive: false });
    canvas.onpointerdown = (event) => { [last, dragged] = [event, 0]; canvas.setPointerCapture(event.pointerId); };
    canvas.onpointerleave = canvas.onpointercancel = () => { tip.hidden = true; last = undefined; };
    canvas.onpointerup = (event) => {
      const sensor = dragged < 4 && this.sensorAt(event.offsetX, event.offsetY);
      last = undefined;
      if (sensor) this.onSensor(sensor.sensor_id);
    };
    canvas.onpointermove = (event) => {
      tip.textContent = last ? "" : this.describe(event.offsetX, event.offsetY);
      tip.hidden = !tip.textContent;
      tip.style.left = `${Math.min(event.offsetX + 14, canvas.clientWidth - tip.offsetWidth)}px`;
      tip.style.top = `${Math.min(event.offsetY + 14, canvas.clientHeight - tip.offsetHeight)}px`;
      if (!last) return;
      const right = event.clientX - last.clientX, down = event.clientY - last.clientY;
      [last, dragged] = [event, dragged + Math.hypot(right, down)];
      this.move(-right / this.view.scale, down / this.view.scale);
    };
  }
}
