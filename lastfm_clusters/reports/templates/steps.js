// Animates Lloyd's algorithm frame by frame, in a scatter plot and a plot of the squared error.

const { points, frames, palette, referenceSse, names: pointNames } = data;
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
// Above this count, points are smaller and have no lines to their centroids.
const SMALL_PLOT_MAX_POINTS = 300;
const MAX_NAMED_POINTS = 400;
// These are in pixels. The character widths are estimates.
const LEFT_MARGIN = 54;
const PLOT_PADDING = 18;
const SCATTER_VERTICAL_MARGINS = 120;
const MIN_SCATTER_HEIGHT = 220;
const TITLE_LINE_HEIGHT = 15;
const TITLE_CHARACTER_WIDTH = 7.5;
const NAME_CHARACTER_WIDTH = 6.5;
const NAME_OFFSET = 7;

const speedSelect = getElement("speed");
let frameIndex = 0;
let playbackTimer;
// Functions that convert data coordinates to pixels.
let toScatterPixels, toErrorPixels;
let pointMarkers, centroidMarkers;

/** Return the color of a cluster label, or gray for a point that is not assigned yet. */
function getClusterColor(label) {
  return label === undefined ? "var(--muted-color)" : palette[label % palette.length];
}

/** Append a new SVG element to parent, and return it. */
function appendSvg(parent, tagName, attributes = {}, ...children) {
  const element = document.createElementNS(SVG_NAMESPACE, tagName);
  return parent.appendChild(populateElement(element, attributes, ...children));
}

/** Return [min, max] of values, which may be too many to spread into Math.min. */
function getExtent(values) {
  return values.reduce(
    ([min, max], value) => [Math.min(min, value), Math.max(max, value)],
    [Infinity, -Infinity],
  );
}

/** Return about targetCount tick values in [min, max], at a step of 1, 2 or 5 times a power of ten. */
function computeTicks([min, max], targetCount, minStep = 0) {
  const rawStep = Math.max((max - min) / targetCount, minStep);
  const magnitude = 10 ** Math.floor(Math.log10(rawStep));
  const step = magnitude * [1, 2, 5, 10].find(factor => factor * magnitude >= rawStep);
  const firstMultiple = Math.ceil(min / step);
  const length = Math.floor(max / step) - firstMultiple + 1;
  // toPrecision removes floating-point noise.
  return Array.from({ length }, (_, index) => Number(((firstMultiple + index) * step).toPrecision(12)));
}

/** Return a tick's text, in scientific or compact notation for very small or large values. */
function formatTick(value) {
  if (value !== 0 && Math.abs(value) < 1e-3) return value.toLocaleString("en", { notation: "scientific" });
  const notation = Math.abs(value) >= 1e5 ? "compact" : "standard";
  return value.toLocaleString("en", { notation, maximumSignificantDigits: 6 });
}

/** Return an axis title's lines. It is split at semicolons if it is wider than maxWidth. */
function wrapTitle(title, maxWidth) {
  return title.length * TITLE_CHARACTER_WIDTH > maxWidth ? title.split("; ") : [title];
}

/**
 * Clear svg, draw its axes, and return a function that converts data coordinates to pixels.
 * getRanges(width, height) returns both axes' data ranges for a plot area of that size.
 */
function drawAxes(svg, [xTitle, yTitle], getRanges, minXStep) {
  svg.replaceChildren();
  // Drawing at the rendered size, with no viewBox, keeps text from shrinking on a phone.
  const { width, height } = svg.getBoundingClientRect();
  const xTitleLines = wrapTitle(xTitle, width);
  const yTitleLines = wrapTitle(yTitle, width);
  const left = LEFT_MARGIN;
  const right = width - 16;
  const top = 18 + TITLE_LINE_HEIGHT * yTitleLines.length;
  const bottom = height - 30 - TITLE_LINE_HEIGHT * xTitleLines.length;
  const [[xMin, xMax], [yMin, yMax]] = getRanges(right - left, bottom - top);
  const toPixels = ([x, y]) => [
    left + (right - left) * (x - xMin) / (xMax - xMin),
    bottom - (bottom - top) * (y - yMin) / (yMax - yMin),
  ];
  for (const tick of computeTicks([xMin, xMax], (right - left) / 70, minXStep)) {
    const [x] = toPixels([tick, 0]);
    appendSvg(svg, "line", { class: "grid", x1: x, x2: x, y1: top, y2: bottom });
    appendSvg(svg, "text", { x, y: bottom + 16, "text-anchor": "middle" }, formatTick(tick));
  }
  // One-dimensional data has no y axis.
  const yTicks = yTitle ? computeTicks([yMin, yMax], (bottom - top) / 45) : [];
  for (const tick of yTicks) {
    const [, y] = toPixels([0, tick]);
    appendSvg(svg, "line", { class: "grid", x1: left, x2: right, y1: y, y2: y });
    appendSvg(svg, "text", { x: left - 6, y: y + 4, "text-anchor": "end" }, formatTick(tick));
  }
  yTitleLines.forEach((line, index) => {
    const text = line && index === 0 ? `↑ ${line}` : line;
    appendSvg(svg, "text", { class: "axis", x: 10, y: 20 + TITLE_LINE_HEIGHT * index }, text);
  });
  xTitleLines.forEach((line, index) => {
    const text = index === 0 ? `${line} →` : line;
    const y = bottom + 35 + TITLE_LINE_HEIGHT * index;
    appendSvg(svg, "text", { class: "axis", x: right, y, "text-anchor": "end" }, text);
  });
  return toPixels;
}

/** Return the [min, max] of the points and of every centroid, on each axis. */
function getScatterExtents() {
  const positions = [...points, ...frames.flatMap(frame => frame.centroids ?? [])];
  return [0, 1].map(axis => getExtent(positions.map(position => position[axis])));
}

/** Limit the height of svg to what the points need at an equal scale, so that they fill it. */
function fitScatterHeight(svg) {
  if (!data.hasEqualScales) return;
  const [xSpan, ySpan] = getScatterExtents().map(([min, max]) => max - min);
  const pointsWidth = svg.getBoundingClientRect().width - LEFT_MARGIN - 2 * PLOT_PADDING;
  const height = pointsWidth * ySpan / (xSpan || 1) + SCATTER_VERTICAL_MARGINS;
  svg.style.maxHeight = `${Math.max(MIN_SCATTER_HEIGHT, height)}px`;
}

/** Return the scatter plot's ranges, if possible at an equal scale so that distances are undistorted. */
function getScatterRanges(width, height) {
  const extents = getScatterExtents();
  const sizes = [width, height];
  const scales = extents.map(([min, max], axis) => (max - min) / (sizes[axis] - 2 * PLOT_PADDING));
  const unitsPerPixel = Math.max(...scales) || 1;
  return extents.map(([min, max], axis) => {
    const span = (data.hasEqualScales ? unitsPerPixel : scales[axis]) * sizes[axis];
    return [(min + max - span) / 2, (min + max + span) / 2];
  });
}

/** Draw each name that fits beside its point without overlap. The others appear only as tooltips. */
function drawPointNames(layer, positions) {
  const { width } = getElement("plane").getBoundingClientRect();
  const obstacles = positions.map(([x, y]) => ({ left: x - 3, right: x + 3, y, clearance: 8 }));
  positions.slice(0, MAX_NAMED_POINTS).forEach(([x, y], row) => {
    const textWidth = NAME_CHARACTER_WIDTH * pointNames[row].length;
    const canStartAt = left => {
      const right = left + textWidth;
      const overlaps = other =>
        Math.abs(other.y - y) < other.clearance && other.left < right && left < other.right;
      return left > LEFT_MARGIN && right < width && !obstacles.some(overlaps);
    };
    const left = [x + NAME_OFFSET, x - NAME_OFFSET - textWidth].find(canStartAt);
    if (left === undefined) return;
    obstacles.push({ left, right: left + textWidth, y, clearance: 13 });
    const attributes = left > x
      ? { x: left, y: y + 4 }
      : { x: x - NAME_OFFSET, y: y + 4, "text-anchor": "end" };
    appendSvg(layer, "text", attributes, pointNames[row]);
  });
}

/** Draw the scatter plot's axes and layers, and create the markers that showFrame updates. */
function drawScatterPlot() {
  const svg = getElement("plane");
  fitScatterHeight(svg);
  toScatterPixels = drawAxes(svg, data.axes, getScatterRanges);
  for (const id of ["spokes", "dots", "names", "trails", "centroids"]) appendSvg(svg, "g", { id });
  const positions = points.map(toScatterPixels);
  if (pointNames) drawPointNames(getElement("names"), positions);
  const radius = points.length <= SMALL_PLOT_MAX_POINTS ? 4.5 : 2.5;
  pointMarkers = positions.map(([cx, cy], row) => {
    const marker = appendSvg(getElement("dots"), "circle", { cx, cy, r: radius });
    if (pointNames) appendSvg(marker, "title", {}, pointNames[row]);
    return marker;
  });
  centroidMarkers = frames[0].centroids.map((_, label) => {
    const marker = appendSvg(getElement("centroids"), "g");
    appendSvg(marker, "circle", { r: 12, stroke: getClusterColor(label) });
    appendSvg(marker, "text", { y: 4.5 }, String(label + 1));
    appendSvg(marker, "text", { class: "warning", y: -18 }, "empty");
    return marker;
  });
}

/** Draw the error plot's axes, and a reference line at the error that the default search reaches. */
function drawErrorPlot() {
  const svg = getElement("curve");
  const lastIteration = frames.at(-2).iteration;
  const maxError = Math.max(frames[1].error, referenceSse) || 1;
  const getRanges = () => [[0, lastIteration], [0, 1.05 * maxError]];
  toErrorPixels = drawAxes(svg, ["Iteration", "Squared error"], getRanges, 1);
  const [x1, y] = toErrorPixels([0, referenceSse]);
  const [x2] = toErrorPixels([lastIteration, referenceSse]);
  appendSvg(svg, "line", { x1, x2, y1: y, y2: y, stroke: "var(--muted-color)", "stroke-dasharray": "4 3" });
  const hasSpaceBelow = referenceSse > maxError / 8;
  appendSvg(svg, "text", { x: x1 + 4, y: hasSpaceBelow ? y + 15 : y - 5 }, "default search");
  appendSvg(svg, "g", { id: "errors" });
}

/** Redraw both plots at their current size. */
function drawPlots() {
  // Nothing may measure the layout between creating the markers and showFrame,
  // or their CSS transitions would start from black, at the origin.
  drawErrorPlot();
  drawScatterPlot();
  showFrame(frameIndex);
}

/** Show the assignments and centroids after pastFrames, and the path of each centroid. */
function updateScatterPlot(pastFrames) {
  const labels = pastFrames.findLast(frame => frame.labels)?.labels ?? [];
  const centroidHistory = pastFrames
    .filter(frame => frame.centroids)
    .map(frame => frame.centroids.map(toScatterPixels));
  const centroids = centroidHistory.at(-1);
  const emptyLabels = pastFrames.at(-1).empty ?? [];
  getElement("spokes").replaceChildren();
  getElement("trails").replaceChildren();
  pointMarkers.forEach((marker, row) => {
    marker.style.fill = getClusterColor(labels[row]);
  });
  // Lines to the centroids show the assignments without relying on color.
  if (points.length <= SMALL_PLOT_MAX_POINTS) {
    labels.forEach((label, row) => {
      const [x1, y1] = toScatterPixels(points[row]);
      const [x2, y2] = centroids[label];
      appendSvg(getElement("spokes"), "line", { x1, y1, x2, y2, stroke: getClusterColor(label) });
    });
  }
  centroidMarkers.forEach((marker, label) => {
    const [x, y] = centroids[label];
    marker.style.transform = `translate(${x}px, ${y}px)`;
    marker.classList.toggle("empty", emptyLabels.includes(label));
    const path = centroidHistory.map(positions => positions[label]);
    appendSvg(getElement("trails"), "polyline", { points: path.join(" ") });
  });
}

/** Plot the squared error of each of pastFrames that has one. */
function updateErrorPlot(pastFrames) {
  const layer = getElement("errors");
  const color = palette[0];
  const path = pastFrames
    .filter(frame => "error" in frame)
    .map(frame => toErrorPixels([frame.iteration, frame.error]));
  layer.replaceChildren();
  appendSvg(layer, "polyline", { points: path.join(" "), fill: "none", stroke: color, "stroke-width": 2 });
  for (const [cx, cy] of path) appendSvg(layer, "circle", { cx, cy, r: 3, fill: color });
}

/** Show the frame at index, clamped to the valid range. Playback stops at the last frame. */
function showFrame(index) {
  frameIndex = clamp(index, 0, frames.length - 1);
  const pastFrames = frames.slice(0, frameIndex + 1);
  const isLastFrame = frameIndex === frames.length - 1;
  updateScatterPlot(pastFrames);
  updateErrorPlot(pastFrames);
  getElement("caption").textContent = frames[frameIndex].text;
  getElement("position").textContent = `Frame ${frameIndex + 1} of ${frames.length}`;
  getElement("previous").ariaDisabled = frameIndex === 0;
  getElement("next").ariaDisabled = isLastFrame;
  if (isLastFrame) pausePlayback();
}

/** Cancel the scheduled frame. */
function pausePlayback() {
  clearTimeout(playbackTimer);
  playbackTimer = undefined;
  getElement("play").textContent = "Play";
}

/** Show the next frame, restarting after the last, and schedule the one after it. */
function playNextFrame() {
  playbackTimer = setTimeout(playNextFrame, 1000 / speedSelect.value);
  getElement("play").textContent = "Pause";
  showFrame((frameIndex + 1) % frames.length);
}

/** Pause, and move by offset frames. */
function stepFrame(offset) {
  pausePlayback();
  showFrame(frameIndex + offset);
}

/** Step on the arrow keys, unless the speed menu has focus. */
function handleKeyDown({ key, target }) {
  if (target === speedSelect) return;
  if (key === "ArrowLeft") stepFrame(-1);
  else if (key === "ArrowRight") stepFrame(1);
}

getElement("subtitle").textContent = data.subtitle;
getElement("notes").textContent = `${data.notes} The default search is the K-Means that the other commands run: `
  + "it keeps the best of many tries. The arrow keys step too.";
getElement("previous").onclick = () => stepFrame(-1);
getElement("next").onclick = () => stepFrame(1);
getElement("play").onclick = () => (playbackTimer ? pausePlayback() : playNextFrame());
speedSelect.onchange = () => document.body.style.setProperty("--speed", speedSelect.value);
addEventListener("keydown", handleKeyDown);
addEventListener("resize", drawPlots);
matchMedia("print").onchange = drawPlots;
drawPlots();
