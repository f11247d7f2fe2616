// Computes the map's layout: a treemap of cluster boxes, each with genre boxes that hold lines of labels.
// A rectangle is { x, y, width, height }, in pixels of the unzoomed map. A label's x and y are its center.

const FONT_FAMILY = "system-ui, sans-serif";
// These four are in ems.
const LINE_HEIGHT = 1.3;
const LABEL_GAP = 0.9;
const GENRE_TITLE_SIZE = 0.85;
const GENRE_PADDING = 0.2;
// These seven are in pixels.
const READABLE_FONT_SIZE = 12;
const MAX_BASE_FONT_SIZE = 17;
const MEASURING_FONT_SIZE = 20;
const BOX_MARGIN = 2;
const MIN_HEADER_HEIGHT = 13;
const MAX_HEADER_HEIGHT = 24;
// Even the smallest cluster needs room for its header.
const MIN_CLUSTER_SIZE = { width: 64, height: 30 };
const FONT_SHRINK_FACTOR = 0.97;
const MAX_LABEL_LENGTH = 32;
const SMALL_MAP_MAX_ARTISTS = 250;
// Width divided by height. Labels are wide, so boxes should be too.
const TARGET_ASPECT_RATIO = 2.2;
const measuringContext = document.createElement("canvas").getContext("2d");

/** Set a canvas context's font, skipping the slow assignment if it is unchanged. */
function setFont(context, fontSize, fontWeight) {
  const font = `${fontWeight} ${fontSize}px ${FONT_FAMILY}`;
  if (context.cachedFont === font) return;
  context.font = font;
  context.cachedFont = font;
}

/** Return the width of text in ems. */
function measureEmWidth(text, fontWeight = "") {
  setFont(measuringContext, MEASURING_FONT_SIZE, fontWeight);
  return measuringContext.measureText(text).width / MEASURING_FONT_SIZE;
}

/** Return text, truncated with an ellipsis to MAX_LABEL_LENGTH code points. */
function truncateLabel(text) {
  const characters = [...text];
  if (characters.length <= MAX_LABEL_LENGTH) return text;
  return `${characters.slice(0, MAX_LABEL_LENGTH - 1).join("")}…`;
}

/** Return a bold title, truncated with an ellipsis to maxEmWidth, but not below one code point. */
function truncateTitle(title, maxEmWidth) {
  const characters = [...title];
  let text = title;
  while (characters.length > 1 && measureEmWidth(text, "bold") > maxEmWidth) {
    characters.pop();
    text = `${characters.join("")}…`;
  }
  return text;
}

/** Return a prominence from 0 to 1, by play count if there are any, and otherwise by rank. */
function computeProminence({ plays, rank }, maxPlays) {
  if (maxPlays) return Math.sqrt(plays / maxPlays);
  return rank ? Math.max(0, 1 - Math.log(rank) / Math.log(clusteredArtists.length + 1)) : 0;
}

/** Return a map from each clustered artist to its label, whose scale multiplies its genre's font size. */
function createLabels() {
  const maxPlays = clusteredArtists.reduce((max, artist) => Math.max(max, artist.plays ?? 0), 0);
  return new Map(clusteredArtists.map(artist => {
    const text = truncateLabel(artist.name);
    const scale = 1 + computeProminence(artist, maxPlays);
    return [artist, { artist, text, scale, emWidth: measureEmWidth(text) }];
  }));
}

/** Return a genre's box, without its rectangle. Its area is in square ems. */
function createGenreBox(genre, labelsByArtist) {
  const labels = genre.artists.map(id => labelsByArtist.get(artists[id]));
  const labelArea = sumBy(labels, label => (label.emWidth + LABEL_GAP) * LINE_HEIGHT * label.scale ** 2);
  return {
    name: genre.name,
    position: genre.position,
    labels,
    titleEmWidth: measureEmWidth(genre.name, "bold"),
    // The extra terms allow for ragged line ends and the title.
    area: labelArea + 3 * Math.sqrt(labelArea) + 12,
  };
}

/** Return a cluster's box, without its rectangle. Its contentArea is in square ems, and includes the header. */
function createClusterBox(cluster, labelsByArtist) {
  const genreBoxes = cluster.genres.map(genre => createGenreBox(genre, labelsByArtist));
  const genreArea = sumBy(genreBoxes, box => box.area);
  return {
    cluster,
    position: cluster.position,
    genreBoxes,
    titleEmWidth: measureEmWidth(cluster.name, "bold"),
    contentArea: genreArea + 2 * Math.sqrt(genreArea),
  };
}

/** Sort the boxes by getKey, and split them into two groups of nearly equal area. */
function bisectBoxes(boxes, getKey) {
  const sorted = [...boxes].sort((a, b) => getKey(a) - getKey(b));
  const totalArea = sumBy(sorted, box => box.area);
  let index = 1;
  let firstArea = sorted[0].area;
  while (index < sorted.length - 1 && firstArea + sorted[index].area / 2 < totalArea / 2) {
    firstArea += sorted[index].area;
    index++;
  }
  return { first: sorted.slice(0, index), second: sorted.slice(index), fraction: firstArea / totalArea };
}

/** Return the axis, 0 or 1, along which the boxes' positions have the larger range. */
function findWidestAxis(boxes) {
  const [xRange, yRange] = [0, 1].map(axis => {
    const coordinates = boxes.map(box => box.position[axis]);
    return Math.max(...coordinates) - Math.min(...coordinates);
  });
  return yRange > xRange ? 1 : 0;
}

/** Return the first part's length when length is split at fraction. If possible, both parts get minLength. */
function splitLength(length, fraction, minLength) {
  const limit = Math.min(minLength, length / 2);
  return clamp(length * fraction, limit, length - limit);
}

/** Split a rectangle at fraction, in the direction that gives the smaller part the better aspect ratio. */
function splitRectangle({ x, y, width, height }, fraction, minSize) {
  const smallerFraction = Math.min(fraction, 1 - fraction);
  const getAspectError = ratio => Math.abs(Math.log(ratio / TARGET_ASPECT_RATIO));
  if (getAspectError(width * smallerFraction / height) < getAspectError(width / (height * smallerFraction))) {
    const leftWidth = splitLength(width, fraction, minSize.width);
    return [{ x, y, width: leftWidth, height }, { x: x + leftWidth, y, width: width - leftWidth, height }];
  }
  const topHeight = splitLength(height, fraction, minSize.height);
  return [{ x, y, width, height: topHeight }, { x, y: y + topHeight, width, height: height - topHeight }];
}

/** Assign each box a part of rectangle, by recursive bisection that keeps similar boxes adjacent. */
function partitionRectangle(boxes, rectangle, minSize = { width: 0, height: 0 }) {
  if (boxes.length === 1) {
    Object.assign(boxes[0], rectangle);
    return;
  }
  const axis = findWidestAxis(boxes);
  let split = bisectBoxes(boxes, box => box.position[axis]);
  // An unbalanced split would create a thin rectangle, so the largest boxes are split off instead.
  if (Math.abs(split.fraction - 0.5) >= 0.25) split = bisectBoxes(boxes, box => -box.area);
  const [firstRectangle, secondRectangle] = splitRectangle(rectangle, split.fraction, minSize);
  partitionRectangle(split.first, firstRectangle, minSize);
  partitionRectangle(split.second, secondRectangle, minSize);
}

/** Return a label's width with its gap, in ems of its genre's font size. */
const getAdvanceWidth = label => (label.emWidth + LABEL_GAP) * label.scale;

/** Wrap labels into lines of at most maxWidth ems. */
function wrapLabels(labels, maxWidth) {
  const lines = [];
  for (const label of labels) {
    const width = getAdvanceWidth(label);
    if (!lines.length || lines.at(-1).width + width > maxWidth) {
      lines.push({ labels: [], width: 0, height: label.scale * LINE_HEIGHT });
    }
    lines.at(-1).labels.push(label);
    lines.at(-1).width += width;
  }
  return lines;
}

/** Return the height in ems of a genre's lines, title and padding. */
function getContentHeight(lines) {
  return sumBy(lines, line => line.height) + GENRE_TITLE_SIZE * LINE_HEIGHT + 2 * GENRE_PADDING;
}

/** Return the largest font size, up to maxFontSize, at which the labels fit the box, and their lines. */
function fitFontSize(box, maxFontSize) {
  const maxLabelWidth = box.labels.reduce((max, label) => Math.max(max, getAdvanceWidth(label)), 0);
  let fontSize = Math.min(maxFontSize, box.width / maxLabelWidth);
  let lines = wrapLabels(box.labels, box.width / fontSize);
  while (getContentHeight(lines) * fontSize > box.height) {
    fontSize *= FONT_SHRINK_FACTOR;
    lines = wrapLabels(box.labels, box.width / fontSize);
  }
  return { fontSize, lines };
}

/** Set the font size and position of a genre box's title and labels, centered in the box. */
function layOutLabels(box, maxFontSize) {
  const { fontSize, lines } = fitFontSize(box, maxFontSize);
  const titleHeight = GENRE_TITLE_SIZE * LINE_HEIGHT * fontSize;
  let top = box.y + (box.height - getContentHeight(lines) * fontSize) / 2 + GENRE_PADDING * fontSize;
  box.fontSize = fontSize;
  box.titleY = top + titleHeight / 2;
  top += titleHeight;
  for (const line of lines) {
    let left = box.x + (box.width - line.width * fontSize) / 2;
    for (const label of line.labels) {
      label.fontSize = label.scale * fontSize;
      label.width = label.emWidth * label.fontSize;
      const advance = (label.emWidth + LABEL_GAP) * label.fontSize;
      label.x = left + advance / 2;
      label.y = top + line.height * fontSize / 2;
      left += advance;
    }
    top += line.height * fontSize;
  }
}

/** Return the rectangle, shrunk by margin on every side. */
function insetRectangle({ x, y, width, height }, margin) {
  return { x: x + margin, y: y + margin, width: width - 2 * margin, height: height - 2 * margin };
}

/** Lay out all boxes and labels in a map of this size, and return the smallest font size. */
function layOutBoxes(clusterBoxes, width, height) {
  const totalArea = sumBy(clusterBoxes, box => box.contentArea);
  const maxFontSize = Math.min(Math.sqrt(width * height / totalArea), MAX_BASE_FONT_SIZE);
  const minArea = totalArea * MIN_CLUSTER_SIZE.width * MIN_CLUSTER_SIZE.height / (width * height);
  for (const box of clusterBoxes) box.area = Math.max(box.contentArea, minArea);
  partitionRectangle(clusterBoxes, insetRectangle({ x: 0, y: 0, width, height }, BOX_MARGIN), MIN_CLUSTER_SIZE);
  for (const box of clusterBoxes) {
    Object.assign(box, insetRectangle(box, Math.min(BOX_MARGIN, box.width / 10, box.height / 10)));
    box.headerHeight = Math.min(clamp(box.height / 3, MIN_HEADER_HEIGHT, MAX_HEADER_HEIGHT), 0.8 * box.height);
    partitionRectangle(box.genreBoxes, {
      x: box.x,
      y: box.y + box.headerHeight,
      width: box.width,
      height: box.height - box.headerHeight,
    });
    for (const genreBox of box.genreBoxes) layOutLabels(genreBox, maxFontSize);
  }
  return Math.min(...clusterBoxes.flatMap(box => box.genreBoxes.map(genreBox => genreBox.fontSize)));
}

/** Return the heights to try in ascending order. A large map has one, which fits the viewport. */
function getCandidateHeights(clusterBoxes, width) {
  if (clusteredArtists.length > SMALL_MAP_MAX_ARTISTS) return [clamp(0.8 * innerHeight, 400, 900)];
  const readableArea = 1.4 * READABLE_FONT_SIZE ** 2 * sumBy(clusterBoxes, box => box.contentArea);
  const minHeight = Math.max(220, readableArea / width);
  return Array.from({ length: 12 }, (_, step) => minHeight * 1.07 ** step);
}

/** Lay out the map at the lowest height with readable labels, or else the best one, and return it. */
function layOutMap(clusterBoxes, width) {
  const heights = getCandidateHeights(clusterBoxes, width);
  const scores = heights
    .map(height => layOutBoxes(clusterBoxes, width, height))
    .map(minFontSize => Math.min(minFontSize, READABLE_FONT_SIZE));
  const bestHeight = heights[scores.indexOf(Math.max(...scores))];
  layOutBoxes(clusterBoxes, width, bestHeight);
  return bestHeight;
}
