// "Save as image": draws the report's summary on a canvas, and downloads it as a PNG. Lengths are in image pixels.

(() => {
  const WIDTH = 1080;
  const HEIGHT = 1350;
  const MARGIN = 72;
  const COLORS = { background: "#101218", text: "#f7f4ec", muted: "#a6abb6", rule: "#2c303b", noCluster: "#5d636f" };
  const FONT_FAMILY = '"Helvetica Neue", Inter, "Segoe UI", Roboto, "Noto Sans", system-ui, sans-serif';
  // The shares are drawn as the sectors of a vinyl record.
  const RECORD = { x: 818, y: 254, radius: 190, labelRadius: 62, grooveSpacing: 9 };
  const HEADLINE = { width: 510, height: 330, maxSize: 132, minSize: 40, lineSpacing: 1.08 };
  const TOTALS_BASELINE = 548;
  const LISTS = { headingBaseline: 668, top: 700, height: 540 };
  const CLUSTER_COLUMN = { left: MARGIN, width: 490 };
  const ARTIST_COLUMN = { left: 618, width: 390 };
  const MAX_CLUSTER_COUNT = 15;
  const MAX_ROW_HEIGHT = 135;
  // A row of at least this height also names its cluster's top artists.
  const MIN_DETAILED_ROW_HEIGHT = 105;
  // In a lower row, a bar between two names could belong to either, so it lies behind its name.
  const MIN_STACKED_ROW_HEIGHT = 50;
  // A text that is too wide shrinks to this fraction of its size before it is truncated.
  const MIN_TEXT_SCALE = 0.8;
  const RIGHT_TO_LEFT_PATTERN = /^\P{L}*[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

  const canvas = createElement("canvas", { width: WIDTH, height: HEIGHT });
  const context = canvas.getContext("2d");

  /** Return the text's graphemes or words. */
  function splitText(text, granularity) {
    return Array.from(new Intl.Segmenter("en", { granularity }).segment(text), ({ segment }) => segment);
  }

  /** Set the font for the following drawing calls, and return the text's width in it. */
  function measureText(text, size, weight = 400) {
    context.font = `${weight} ${size}px ${FONT_FAMILY}`;
    return context.measureText(text).width;
  }

  /** Draw one line at baseline y, shrunk and then truncated to fit maxWidth. Return its width. */
  function drawText(text, x, y, { size, weight, color = COLORS.text, align = "left", maxWidth = WIDTH - 2 * MARGIN }) {
    const fittedSize = Math.floor(size * clamp(maxWidth / measureText(text, size, weight), MIN_TEXT_SCALE, 1));
    const graphemes = splitText(text, "grapheme");
    let line = text;
    while (measureText(line, fittedSize, weight) > maxWidth && graphemes.pop()) line = `${graphemes.join("").trimEnd()}…`;
    // The direction decides on which side the ellipsis and other punctuation appear.
    const direction = RIGHT_TO_LEFT_PATTERN.test(text) ? "rtl" : "ltr";
    Object.assign(context, { fillStyle: color, textAlign: align, direction });
    context.fillText(line, x, y);
    return context.measureText(line).width;
  }

  /** Return the text's lines for maxWidth. It breaks at spaces, and between the words of scripts that have none. */
  function wrapText(text, maxWidth, size, weight) {
    const lines = [""];
    for (const word of splitText(text, "word")) {
      const line = lines.at(-1);
      const canBreak = /[\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}、。]$/u.test(line);
      if (canBreak && word.trim() && measureText(line + word, size, weight) > maxWidth) lines.push(word);
      else lines[lines.length - 1] += word;
    }
    return lines.map(line => line.trim());
  }

  /** Fill a rectangle with rounded ends. */
  function drawBar(x, y, width, height, color, radius = height / 2) {
    context.fillStyle = color;
    context.beginPath();
    context.roundRect(x, y, Math.max(width, 2 * radius), height, radius);
    context.fill();
  }

  /** Fill the record's sector between two fractions of a full turn, clockwise from the top. */
  function drawSector(radius, color, start = 0, end = 1) {
    context.fillStyle = color;
    context.beginPath();
    context.moveTo(RECORD.x, RECORD.y);
    context.arc(RECORD.x, RECORD.y, radius, (2 * start - 0.5) * Math.PI, (2 * end - 0.5) * Math.PI);
    context.fill();
  }

  /** Fill the canvas, with a glow in the largest cluster's color. */
  function drawBackground() {
    const glow = context.createRadialGradient(RECORD.x, RECORD.y, 0, RECORD.x, RECORD.y, 0.8 * WIDTH);
    glow.addColorStop(0, `${data.clusters[0].color}58`);
    glow.addColorStop(1, `${data.clusters[0].color}00`);
    for (const fillStyle of [COLORS.background, glow]) {
      context.fillStyle = fillStyle;
      context.fillRect(0, 0, WIDTH, HEIGHT);
    }
  }

  /** Draw the record, with a sector for each cluster and a gray remainder. */
  function drawRecord() {
    const { x, y, radius, labelRadius, grooveSpacing } = RECORD;
    drawSector(radius + 10, COLORS.background);
    drawSector(radius, COLORS.noCluster);
    let start = 0;
    for (const { share, color } of data.clusters) {
      drawSector(radius, color, start, start + share);
      start += share;
    }
    Object.assign(context, { strokeStyle: `${COLORS.background}50`, lineWidth: 2 });
    for (let grooveRadius = radius - grooveSpacing; grooveRadius > labelRadius; grooveRadius -= grooveSpacing) {
      context.beginPath();
      context.arc(x, y, grooveRadius, 0, 2 * Math.PI);
      context.stroke();
    }
    drawSector(labelRadius + 10, COLORS.background);
    drawSector(labelRadius - 10, COLORS.text);
    drawSector(8, COLORS.background);
  }

  /** Draw the headline beside the record, at the largest size that fits, below the period of a custom title. */
  function drawHeadline() {
    const { width, height, maxSize, minSize, lineSpacing } = HEADLINE;
    const getMaxLineCount = size => Math.floor(height / (size * lineSpacing));
    const getLines = size => wrapText(headings.headline, width, size, 800);
    const fits = size =>
      getLines(size).length <= getMaxLineCount(size) && getLines(size).every(line => measureText(line, size, 800) <= width);
    let size = maxSize;
    while (size > minSize && !fits(size)) size -= 4;
    const lines = getLines(size);
    // The last line takes the overflow, which drawText truncates.
    const overflow = lines.splice(getMaxLineCount(size) - 1).join(" ");
    if (overflow) lines.push(overflow);
    const top = RECORD.y + 10 - (lines.length * size * lineSpacing) / 2;
    if (data.hasCustomTitle) drawText(headings.overline, MARGIN, top - 14, { size: 30, weight: 600, color: COLORS.muted, maxWidth: width });
    lines.forEach((line, index) => drawText(line, MARGIN, top + (index * lineSpacing + 0.85) * size, { size, weight: 800, maxWidth: width }));
  }

  /** Draw the totals in a row, each as a large number above its noun. */
  function drawTotals() {
    const totals = getTotals().map(([prefix, number, noun]) => ({ number: (prefix && "≤") + number, noun: noun.trim() }));
    const gap = 64;
    const availableWidth = WIDTH - 2 * MARGIN - gap * totals.length;
    const size = Math.min(68, (68 * availableWidth) / sumBy(totals, ({ number }) => Math.max(130, measureText(number, 68, 800))));
    let x = MARGIN;
    for (const { number, noun } of totals) {
      const numberWidth = drawText(number, x, TOTALS_BASELINE, { size, weight: 800 });
      x += gap + Math.max(numberWidth, drawText(noun, x, TOTALS_BASELINE + 40, { size: 26, color: COLORS.muted }));
    }
  }

  /** Draw a column's heading and the rule below it. */
  function drawColumnHeading(text, { left, width }) {
    context.letterSpacing = "3px";
    drawText(text.toUpperCase(), left, LISTS.headingBaseline, { size: 20, weight: 700, color: COLORS.muted });
    context.letterSpacing = "0px";
    drawBar(left, LISTS.headingBaseline + 16, width, 2, COLORS.rule);
  }

  /** Return the rows of the cluster column: the largest clusters, then the sum of the others, then the left-out share. */
  function getClusterRows() {
    const rows = data.clusters.slice(0, data.clusters.length > MAX_CLUSTER_COUNT ? MAX_CLUSTER_COUNT - 1 : Infinity);
    const others = data.clusters.slice(rows.length);
    const share = sumBy(others, cluster => cluster.share);
    if (others.length) rows.push({ name: `${others.length} more clusters`, share, percent: `${Math.round(100 * share)}%` });
    if (data.leftOut.share > 0) rows.push({ name: "in no cluster", ...data.leftOut });
    return rows;
  }

  /** Draw a row's name from x, and its share at the column's right edge. */
  function drawClusterLabel({ name, percent, color }, x, baseline, size) {
    const right = CLUSTER_COLUMN.left + CLUSTER_COLUMN.width;
    const style = { size, weight: color ? 700 : 400, color: color ? COLORS.text : COLORS.muted };
    const percentWidth = drawText(percent, right, baseline, { ...style, align: "right" });
    drawText(name, x, baseline, { ...style, maxWidth: right - x - percentWidth - 24 });
  }

  /** Draw a row with its bar behind the name. fraction is the bar's length relative to the longest one. */
  function drawCompactRow(row, fraction, top, height) {
    const { left, width } = CLUSTER_COLUMN;
    const color = row.color ?? COLORS.noCluster;
    const size = Math.min(0.6 * height, 24);
    drawBar(left, top + 2, (width - 3 * size) * fraction, height - 5, `${color}70`, 3);
    drawBar(left, top + 2, 7, height - 5, color, 3);
    drawClusterLabel(row, left + 18, top + height / 2 + 0.33 * size, size);
  }

  /** Draw a row with its bar below the name, and below that the cluster's top artists if they fit. */
  function drawStackedRow(row, fraction, top, height) {
    const { left, width } = CLUSTER_COLUMN;
    const size = clamp(0.42 * height, 24, 36);
    const [barTop, barHeight] = [top + 1.46 * size, Math.min(0.13 * height, 14)];
    drawClusterLabel(row, left, top + 1.1 * size, size);
    drawBar(left, barTop, width * fraction, barHeight, row.color ?? COLORS.noCluster);
    if (!row.artists || height < MIN_DETAILED_ROW_HEIGHT) return;
    // Directional isolates keep right-to-left names in order.
    const names = row.artists.slice(0, 3).map(id => `\u2068${artists[id].name}\u2069`);
    while (names.length > 1 && measureText(names.join(" · "), 21) > width) names.pop();
    drawText(names.join(" · "), left, barTop + barHeight + 28, { size: 21, color: COLORS.muted, maxWidth: width });
  }

  /** Draw the cluster column. Fewer clusters get larger rows. */
  function drawClusters() {
    const rows = getClusterRows();
    const largestShare = Math.max(...rows.map(row => row.share));
    const rowHeight = Math.min(MAX_ROW_HEIGHT, LISTS.height / rows.length);
    const drawRow = rowHeight < MIN_STACKED_ROW_HEIGHT ? drawCompactRow : drawStackedRow;
    drawColumnHeading(`Share of ${data.countNoun}`, CLUSTER_COLUMN);
    rows.forEach((row, index) => drawRow(row, row.share / largestShare, LISTS.top + index * rowHeight, rowHeight));
  }

  /** Draw the top artists with their counts, each numbered in its cluster's color. */
  function drawTopArtists() {
    const { left, width } = ARTIST_COLUMN;
    const [{ heading, artists: ids }] = data.highlights;
    const rowHeight = Math.min(MAX_ROW_HEIGHT / 1.5, LISTS.height / ids.length);
    drawColumnHeading(heading, ARTIST_COLUMN);
    ids.forEach((id, index) => {
      const { name, plays, cluster } = artists[id];
      const baseline = LISTS.top + index * rowHeight + 33;
      drawBar(left, baseline - 28, 36, 36, cluster?.color ?? COLORS.noCluster);
      drawText(String(index + 1), left + 18, baseline - 3, { size: 19, weight: 800, align: "center", color: cluster ? COLORS.background : COLORS.text });
      const countWidth = drawText(plays.toLocaleString("en"), left + width, baseline, { size: 21, color: COLORS.muted, align: "right" });
      drawText(name, left + 52, baseline, { size: 28, weight: 700, maxWidth: width - 52 - countWidth - 14 });
    });
  }

  /** Draw the source's notes and the data's credits. */
  function drawCredits() {
    const credits = Object.entries(data.credits).map(([statement, url]) => `${statement}${url && ` (${new URL(url).host})`}.`);
    const lines = wrapText([...new Set([...data.notes, ...credits])].join(" "), WIDTH - 2 * MARGIN, 19);
    lines.forEach((line, index) => drawText(line, MARGIN, HEIGHT - 52 + 26 * (index - (lines.length - 1) / 2), { size: 19, color: COLORS.muted }));
  }

  /** Draw the image and download it. */
  function saveImage() {
    context.clearRect(0, 0, WIDTH, HEIGHT);
    drawBackground();
    drawRecord();
    drawHeadline();
    drawTotals();
    drawClusters();
    drawTopArtists();
    drawCredits();
    const fileName = headings.headline.match(/[\p{L}\p{N}\p{M}]+/gu)?.join("-").slice(0, 60) ?? "clusters";
    createElement("a", { href: canvas.toDataURL("image/png"), download: `${fileName}.png` }).click();
  }

  Object.assign(getElement("save-image"), { hidden: !data.highlights.length, onclick: saveImage });
})();
