// Each chart is a function from the variant's data to Plotly's traces and layout.

const BLUE = "#1f5fa8", GREY = "#9aa5b0";
const METHOD_COLOURS = { optimal: BLUE, greedy: VIRTUAL, qr: "#6b7580", random_nearby: GREY, random_anywhere: "#cdd3d9" };

// Plotly reads labels as markup.
const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const bars = (name, x, y, color) => ({ type: "bar", name, x, y, marker: { color } });

function profile(metric) {
  return ({ sensors, sensor }) => {
    const hours = sensors.bounds.slice(1).map((end, i) => (end + sensors.bounds[i]) / 7200);
    const sides = [["physical", PHYSICAL, "solid"], ["virtual", VIRTUAL, "dash"]];
    const traces = sides.map(([name, color, dash]) => ({
      name, x: hours, y: sensors[name][metric].each?.[sensor] ?? sensors[name][metric].mean,
      mode: hours.length > 3 ? "lines" : "lines+markers", line: { color, dash, width: 2 },
    }));
    return [traces, { xaxis: { title: { text: "hour of the day" } }, hovermode: "x unified" }];
  };
}

const CHARTS = {
  count: profile("count"),
  speed: profile("speed"),
  occupancy: profile("occupancy"),

  errors({ sensors: { bins, errors } }) {
    const labels = bins.map((low, i) => (i + 1 < bins.length ? [...new Set([low, bins[i + 1] - 1])].join("–") : `${low}+`));
    const traces = Object.entries(errors).map(([method, shares]) => bars(method, labels, shares, METHOD_COLOURS[method]));
    return [traces, { xaxis: { type: "category", title: { text: "absolute error, vehicles an interval" } } }];
  },

  methods({ charts: { methods } }) {
    const of = (name, color) => ({
      ...bars(name.toUpperCase(), Object.keys(methods), Object.values(methods).map((it) => it.common[name]), color),
      texttemplate: "%{y:.1f}", textposition: "outside", cliponaxis: false,
    });
    return [[of("rmse", BLUE), of("mae", GREY)], {}];
  },

  trade_off({ charts }) {
    const rows = charts.trade_off.filter((it) => it.held_out);
    const trace = {
      x: rows.map((it) => it.mean_distance_m), y: rows.map((it) => it.held_out.rmse), text: rows.map((it) => `≥ ${it.min_distance} m`),
      mode: "lines+markers+text", textposition: rows.map((_, i) => (i % 2 ? "bottom right" : "top left")), cliponaxis: false, line: { color: BLUE },
    };
    return [[trace], { xaxis: { title: { text: "mean distance from the sensor, m" }, rangemode: "tozero" }, showlegend: false }];
  },

  scatter({ charts: { counts } }) {
    const most = Math.max(...counts.flatMap((it) => it.measured));
    const traces = counts.map((it, i) => ({
      name: it.name, x: it.measured, y: it.simulated, text: it.site_id.map(plain),
      mode: "markers", marker: { color: [BLUE, VIRTUAL][i], size: 4, opacity: 0.45 },
    }));
    const diagonal = { type: "line", x0: 0, y0: 0, x1: most, y1: most, line: { color: PHYSICAL, width: 1 } };
    return [traces, { xaxis: { title: { text: "given" } }, yaxis: { title: { text: "simulated" } }, shapes: [diagonal] }];
  },

  geh({ charts: { counts } }) {
    const labels = counts[0].geh.map((_, low, all) => (low + 1 < all.length ? `${low}–${low + 1}` : `${low}+`));
    const limit = { type: "line", x0: 4.5, x1: 4.5, yref: "paper", y0: 0, y1: 1, line: { color: PHYSICAL, width: 1, dash: "dot" } };
    return [counts.map((it, i) => bars(it.name, labels, it.geh, [BLUE, VIRTUAL][i])), { xaxis: { type: "category" }, shapes: [limit] }];
  },

  trials({ charts: { trials, kept } }) {
    const of = (name, rows, style) => ({
      name, x: rows.map((it) => parseInt(it.name)), y: rows.map((it) => it.rmse),
      text: rows.map((it) => `${(100 * it.trouble).toFixed(2)}% of vehicles in trouble`), ...style,
    });
    const traces = [["bold", BLUE], ["careful", GREY]].map(([kind, color]) =>
      of(kind, trials.filter((it) => it.name.endsWith(kind)), { mode: "lines+markers", line: { color } }));
    traces.push(of("kept", trials.filter((it) => it.name === kept), { mode: "markers", marker: { color: VIRTUAL, size: 14, symbol: "circle-open" } }));
    return [traces, { xaxis: { title: { text: "iteration" }, dtick: 1 } }];
  },

  marginal({ charts }, index) {
    const shares = charts.marginals[index][1], labels = shares.categories.map(plain);
    const of = (name, color) => bars(name, labels, shares[name].map((it) => 100 * it), color);
    return [[of("survey", GREY), of("population", BLUE)], { xaxis: { type: "category" } }];
  },
};

function drawChart(place, data) {
  const [kind, index] = place.dataset.chart.split(" "), [traces, layout] = CHARTS[kind](data, index);
  const axis = { automargin: true, gridcolor: "#eceff2", zerolinecolor: "#dde2e7", fixedrange: true };
  return Plotly.react(place, traces, {
    margin: { l: 40, r: 16, t: 30, b: 30 },
    font: { family: "system-ui, sans-serif", size: 12, color: PHYSICAL },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    showlegend: true,
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, rangemode: "tozero", ...layout.yaxis },
  }, { displayModeBar: false, responsive: true });
}
