// The viewer's RGB and depth screens.

// From near to far. It darkens steadily, so it also reads without colour vision.
const DEPTH_STOPS = [[255, 240, 150], [250, 160, 70], [214, 80, 110], [120, 60, 150], [45, 55, 110]];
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
  const metres = (share) => number((share * rangeCm) / 100);
  return [ramp, spread("0 m", metres(0.25), metres(0.5), metres(0.75), `${metres(1)}+`)];
}

async function decodePng(base64) {
  const image = new Image();
  image.src = `data:image/png;base64,${base64}`;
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

function screens(clip) {
  if (clip.pictures.length === 0) {
    return { element: html("p", { class: "absent" }, `No pictures: ${clip.no_pictures}.`), show() {} };
  }
  const rgb = html("canvas", { id: "rgb", class: "screen", role: "img", "aria-label": "RGB" });
  const depth = html("canvas", { id: "depth", class: "screen", role: "img", "aria-label": "Depth" });
  const age = html("div", { id: "picture-frame" }), origin = html("div");
  let latestFrame = 0;

  // The caption changes with the pixels, and a picture that was overtaken while decoding is dropped.
  const pictureAt = (frame) => clip.pictures.findLast((picture) => picture.frame <= frame);
  const show = async (frame) => {
    latestFrame = frame;
    const picture = pictureAt(frame);
    const images = await Promise.all([picture.rgb, picture.depth].map(decodePng));
    if (picture !== pictureAt(latestFrame)) return;
    paint(rgb, images[0]);
    paintDepth(depth, images[1]);
    age.textContent = describePicture(picture, latestFrame);
    origin.textContent = `RGB, ${rgb.width} × ${rgb.height}, ${picture.drawn ? "drawn from the stored states" : "as recorded"}`;
  };
  const element = html("div", { class: "screens" },
    html("figure", {}, rgb, html("figcaption", {}, origin, age)),
    html("figure", {}, depth,
      html("figcaption", {}, "Depth along the view axis. Black is no surface.", depthScale(clip.depth_range_cm))));
  return { element, show };
}
