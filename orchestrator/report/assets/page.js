// Unpacks a variant's blocks when it is first shown, and draws its map and charts.

function unpack(id) {
  const text = atob(document.getElementById(`block-${id}`).textContent), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

const plotly = unpack("plotly").text().then((source) => document.head.append(element("script", source)));

async function show(root) {
  if (root.dataset.state) return;
  root.dataset.state = "drawing";
  const data = {}, choice = root.querySelector("[data-control=sensor]");
  for (const [view, id] of Object.entries(root.querySelector(".views").dataset)) data[view] = await unpack(id).json();
  const drawCharts = async (places) => { for (const place of places) await drawChart(place, data); };
  const map = data.roads && new TrafficMap(root, data.roads, data.traffic, data.sensors, (sensorId) => {
    choice.value = [...choice.options].find((it) => it.dataset.sensor === sensorId)?.value ?? "";
    choice.onchange();
  });
  await plotly;
  if (choice) {
    const firsts = data.sensors.physical.count.each ? data.sensors.rows.filter((it) => it.rank === 1) : [];
    firsts.forEach((row, index) => {
      if (row.virtual_edge_id !== null) choice.appendChild(new Option(row.sensor_id, index)).dataset.sensor = row.sensor_id;
    });
    choice.onchange = () => {
      data.sensor = choice.value;
      map?.pick(choice.selectedOptions[0].dataset.sensor);
      drawCharts(["count", "speed", "occupancy"].map((name) => root.querySelector(`[data-chart=${name}]`)));
    };
  }
  await drawCharts(root.querySelectorAll("[data-chart]"));
  root.dataset.state = "drawn";
}

const variants = [...document.querySelectorAll(".variant")], variantChoice = document.getElementById("variant");

function showChosen() {
  const chosen = variants[variantChoice?.selectedIndex ?? 0];
  for (const root of variants) root.hidden = root !== chosen;
  if (chosen) show(chosen);
}

variantChoice?.addEventListener("change", showChosen);
showChosen();
