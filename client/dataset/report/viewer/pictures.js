// The viewer's two screens: RGB, and depth or another sensor.

// From near to far, as in depth_colormap.c.
const DEPTH_STOPS = [[255, 244, 196], [250, 170, 84], [208, 84, 96], [112, 56, 132], [36, 40, 92]];
const DEPTH_LEVELS = 255;

// Level 0 is no surface.
const DEPTH_COLORS = Array.from({ length: DEPTH_LEVELS + 1 }, (_, level) => {
  if (level === 0) return [0, 0, 0];
  const place = ((level - 1) / DEPTH_LEVELS) * (DEPTH_STOPS.length - 1);
  const near = DEPTH_STOPS[Math.floor(place)], far = DEPTH_STOPS[Math.floor(place) + 1];
  return near.map((value, channel) => value + (far[channel] - value) * (place % 1));
});

function depthScale(rangeCm) {
  const ramp = html("span", { class: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${DEPTH_STOPS.map((stop) => `rgb(${stop})`)})`;
  return html("div", { title: "Along the view axis. Black is no surface." }, ramp, spread("0 m", "depth", `${number(rangeCm / 100)}+ m`));
}

async function decodeImage(base64, format) {
  const image = new Image();
  image.src = `data:image/${format};base64,${base64}`;
  await image.decode();
  return image;
}

function paint(canvas, image) {
  canvas.width = image.width;
  canvas.height = image.height;
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.drawImage(image, 0, 0);
  return context;
}

function paintDepth(canvas, image) {
  const context = paint(canvas, image);
  const pixels = context.getImageData(0, 0, image.width, image.height);
  for (let at = 0; at < pixels.data.length; at += 4) pixels.data.set(DEPTH_COLORS[pixels.data[at]], at);
  context.putImageData(pixels, 0, 0);
}

function describePicture(picture, frame) {
  const held = frame > picture.frame ? `, held for ${counted(frame - picture.frame, "frame")}` : "";
  return `Picture of frame ${picture.frame}${held}`;
}

function describeOrigin({ drawn, lossy }, canvas) {
  return `RGB, ${canvas.width} × ${canvas.height}, ${drawn ? "drawn from the stored states" : "as recorded"}${lossy ? ", as a JPEG" : ""}`;
}

// One picture is fetched at a time, and then that of the latest frame, so that a slow one builds no queue.
class Screens {
  constructor(recording, sensor, onSensorChange) {
    this.recording = recording;
    this.frame = null;
    this.isBusy = false;
    this.rgb = html("canvas", { id: "rgb", class: "screen", role: "img", "aria-label": "RGB" });
    this.second = html("canvas", { id: "sensor", class: "screen", role: "img", "aria-label": "The chosen sensor" });
    this.sensors = html("select", { id: "sensor-name", "aria-label": "Sensor" }, recording.sensors.map((name) => option(name)));
    if (recording.sensors.includes(sensor)) this.sensors.value = sensor;
    this.sensors.hidden = recording.sensors.length < 2;
    this.sensors.onchange = () => {
      onSensorChange(this.sensors.value);
      this.show(this.frame);
    };
    this.age = html("div", { id: "picture-frame" });
    this.origin = html("div");
    this.legend = html("div", { id: "sensor-legend" });
    this.numbers = html("pre", { id: "sensor-numbers" });
    this.failure = html("div");
    this.element = html("div", { class: "screens" },
      html("figure", {}, this.rgb, html("figcaption", {}, this.origin, this.age)),
      html("figure", {}, this.second, this.numbers, html("figcaption", { class: "sensor" }, this.sensors, this.legend)),
      this.failure);
  }

  async show(frame) {
    this.frame = frame;
    if (this.isBusy) return;
    this.isBusy = true;
    for (let shown = null, sensor = null; shown !== this.frame || sensor !== this.sensors.value;) {
      shown = this.frame;
      sensor = this.sensors.value;
      await this.draw(shown, sensor).catch((error) => this.fail(error));
    }
    this.isBusy = false;
  }

  // The captions change with the pixels.
  async draw(frame, sensor) {
    const picture = await this.recording.picture(frame, sensor);
    const [rgb, second] = await Promise.all([decodeImage(picture.rgb, picture.lossy ? "jpeg" : "png"), decodeImage(picture.sensor ?? picture.depth, "png")]);
    paint(this.rgb, rgb);
    (picture.sensor ? paint : paintDepth)(this.second, second);
    this.element.style.setProperty("--aspect", rgb.width / rgb.height);
    this.age.textContent = describePicture(picture, frame);
    this.origin.textContent = describeOrigin(picture, this.rgb);
    // The first line begins with the name, which the menu shows.
    const [meaning, ...numbers] = picture.legend ?? [];
    replaceContent(this.legend, sensor === "depth" ? depthScale(this.recording.clip.depth_range_cm) : meaning.replace(/^\w+[:,]? ?/, ""));
    this.numbers.textContent = numbers.join("\n");
    replaceContent(this.failure);
  }

  // Another frame's picture must not stand in for this one.
  fail(error) {
    for (const canvas of [this.rgb, this.second]) canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    for (const caption of [this.age, this.origin, this.numbers]) caption.textContent = "";
    replaceContent(this.failure, problem(error));
  }
}
