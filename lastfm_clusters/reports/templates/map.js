// Draws the map on a canvas, and handles zooming, panning and selection. Lengths are in CSS pixels.

const map = (() => {
  const MIN_LEGIBLE_FONT_SIZE = 9;
  const PREVIEW_FONT_SIZE = 11;
  const PREVIEW_LINE_HEIGHT = 14;
  // The viewport's area in square pixels for each name that is drawn while labels are illegible.
  const AREA_PER_PREVIEW_LABEL = 9000;
  // The number of lines above and below its position in which such a name may be placed.
  const MAX_PREVIEW_SHIFT = 8;
  const MAX_STICKY_HEADER_HEIGHT = 30;
  // Base font sizes after zooming to an artist, and at the maximum zoom.
  const REVEAL_FONT_SIZE = 14;
  const MAX_ZOOM_FONT_SIZE = 24;
  const MAX_CLICK_DRAG_DISTANCE = 5;
  const ZOOM_STEP = 2;
  const KEYBOARD_ZOOM_STEP = 1.5;

  const canvas = getElement("map");
  const context = canvas.getContext("2d");
  const labelsByArtist = createLabels();
  const labels = [...labelsByArtist.values()];
  const clusterBoxes = data.clusters.map(cluster => createClusterBox(cluster, labelsByArtist));
  const genreBoxes = clusterBoxes.flatMap(box => box.genreBoxes);
  const labelsByPopularity = labels.toSorted(
    (a, b) => (b.artist.plays ?? 0) - (a.artist.plays ?? 0) || (a.artist.rank ?? 0) - (b.artist.rank ?? 0),
  );
  // The screen rectangle of each label whose text is drawn.
  const drawnRectangles = new Map();
  let medianFontSize = 0;
  // The latest event of each pressed pointer, by pointer id.
  const activePointers = new Map();
  // The viewport has the canvas's size, and its top left corner is at (left, top) on the unzoomed map.
  const view = { left: 0, top: 0, zoom: 1, maxZoom: 1, width: 0, height: 0 };
  let hoveredLabel, selectedLabel, lastSelectedLabel;
  let neighborLabels = [];
  let isDrawScheduled = false;
  let dragDistance = 0;

  /** Convert a rectangle from map coordinates to screen coordinates. */
  function toScreenRectangle({ x, y, width, height }) {
    const { left, top, zoom } = view;
    return { x: (x - left) * zoom, y: (y - top) * zoom, width: width * zoom, height: height * zoom };
  }

  /** Return a label's bounding rectangle in screen coordinates. */
  function getLabelRectangle({ x, y, width, fontSize }) {
    return toScreenRectangle({ x: x - width / 2, y: y - 0.6 * fontSize, width, height: 1.2 * fontSize });
  }

  /** Return whether a screen rectangle intersects the viewport. */
  function isVisible({ x, y, width, height }) {
    return x < view.width && y < view.height && x + width > 0 && y + height > 0;
  }

  /** Return the current color scheme's colors. */
  function readTheme() {
    const style = getComputedStyle(canvas);
    return {
      text: style.getPropertyValue("--text-color"),
      muted: style.getPropertyValue("--muted-color"),
      surface: style.getPropertyValue("--surface-color"),
    };
  }

  /** Set the fill color and opacity for the following drawing calls. */
  function setFill(color, opacity = 1) {
    context.fillStyle = color;
    context.globalAlpha = opacity;
  }

  /** Draw text, with fontSize rounded down to a half pixel so that the browser can reuse cached glyphs. */
  function drawText(text, x, y, fontSize, fontWeight = "") {
    setFont(context, Math.floor(2 * fontSize) / 2, fontWeight);
    context.fillText(text, x, y);
  }

  /** Return the unzoomed font size that decides whether a genre's labels are drawn. Small genres wait for the rest. */
  const getLimitingFontSize = fontSize => Math.min(fontSize, medianFontSize);

  /** Return whether labels of this unzoomed base font size are drawn as text. */
  const isLegible = fontSize => getLimitingFontSize(fontSize) * view.zoom >= MIN_LEGIBLE_FONT_SIZE;

  /** Return whether two rectangles intersect. */
  function intersects(a, b) {
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  }

  /** Draw a genre's border, and its title and labels, or bars if the labels would be illegible. */
  function drawGenre(box, clusterColor, theme) {
    const { x, y, width, height } = toScreenRectangle(box);
    Object.assign(context, { strokeStyle: theme.surface, lineWidth: 1, textAlign: "center" });
    context.strokeRect(x, y, width, height);
    if (!isLegible(box.fontSize)) {
      setFill(clusterColor, 0.16);
      for (const bounds of box.labels.map(getLabelRectangle)) {
        context.fillRect(bounds.x, bounds.y + bounds.height / 4, bounds.width, bounds.height / 2);
      }
      setFill(theme.text);
      return;
    }
    setFill(theme.text);
    for (const label of box.labels) {
      const bounds = getLabelRectangle(label);
      if (!isVisible(bounds)) continue;
      drawText(label.text, bounds.x + bounds.width / 2, bounds.y + bounds.height / 2, label.fontSize * view.zoom);
      drawnRectangles.set(label, bounds);
    }
    setFill(theme.muted);
    const fittedFontSize = Math.min(GENRE_TITLE_SIZE * box.fontSize * view.zoom, (width - 4) / box.titleEmWidth);
    const titleFontSize = Math.max(fittedFontSize, MIN_LEGIBLE_FONT_SIZE);
    const title = truncateTitle(box.name, (width - 2) / titleFontSize);
    drawText(title, x + width / 2, (box.titleY - view.top) * view.zoom, titleFontSize, "bold");
  }

  /** Return the nearest position for an illegible label's name that is in its cluster and clear of obstacles. */
  function findPreviewRectangle(label, obstacles) {
    const area = toScreenRectangle(clusterBoxes.find(box => box.cluster === label.artist.cluster));
    const own = getLabelRectangle(label);
    const width = label.emWidth * PREVIEW_FONT_SIZE + 6;
    const x = clamp(clamp(own.x + (own.width - width) / 2, area.x, area.x + area.width - width), 0, view.width - width);
    for (let step = 0; step <= 2 * MAX_PREVIEW_SHIFT; step++) {
      const shift = Math.ceil(step / 2) * (step % 2 ? 1 : -1) * PREVIEW_LINE_HEIGHT;
      const y = clamp(own.y + shift, Math.max(area.y, 0), Math.min(area.y + area.height, view.height) - PREVIEW_LINE_HEIGHT);
      const bounds = { x, y, width, height: PREVIEW_LINE_HEIGHT };
      if (!obstacles.some(obstacle => intersects(obstacle, bounds))) return bounds;
    }
    return undefined;
  }

  /** Over the illegible genres, draw the most popular names in view, and then the titles that still fit. */
  function drawPreviews(headerRectangles, theme) {
    const obstacles = [...headerRectangles, ...drawnRectangles.values()];
    const hiddenLabels = labelsByPopularity
      .filter(label => !drawnRectangles.has(label) && isVisible(getLabelRectangle(label)))
      .slice(0, (view.width * view.height) / AREA_PER_PREVIEW_LABEL);
    context.textAlign = "center";
    setFill(theme.text);
    for (const label of hiddenLabels) {
      const bounds = findPreviewRectangle(label, obstacles);
      if (!bounds) continue;
      drawText(label.text, bounds.x + bounds.width / 2, bounds.y + bounds.height / 2, PREVIEW_FONT_SIZE);
      drawnRectangles.set(label, bounds);
      obstacles.push(bounds);
    }
    setFill(theme.muted);
    for (const box of genreBoxes.filter(genreBox => !isLegible(genreBox.fontSize))) {
      const { x, y, width, height } = toScreenRectangle(box);
      const fontSize = Math.min((width - 4) / box.titleEmWidth, 0.8 * height, 13);
      const titleWidth = box.titleEmWidth * fontSize;
      const bounds = [0, 1, 2, 3]
        .map(line => ({ x: x + (width - titleWidth) / 2, y: y + 1 + line * fontSize, width: titleWidth, height: fontSize }))
        .find(line => line.y + fontSize <= y + height && !obstacles.some(obstacle => intersects(obstacle, line)));
      if (fontSize >= MIN_LEGIBLE_FONT_SIZE && bounds) drawText(box.name, x + width / 2, bounds.y + fontSize / 2, fontSize, "bold");
    }
  }

  /** Draw a cluster's header, which sticks to the viewport's edge while the cluster is visible. Return its bounds. */
  function drawClusterHeader(box, theme) {
    const { x, y, width, height } = toScreenRectangle(box);
    const visibleLeft = Math.max(x, 0);
    const maxTitleWidth = Math.min(x + width, view.width) - visibleLeft - 12;
    const headerHeight = Math.min(box.headerHeight * view.zoom, MAX_STICKY_HEADER_HEIGHT);
    const headerTop = clamp(0, y, y + height - headerHeight);
    const fontSize = clamp(maxTitleWidth / box.titleEmWidth, 10, Math.max(10, 0.62 * headerHeight));
    const title = truncateTitle(box.cluster.name, (maxTitleWidth + 2) / fontSize);
    setFill(theme.surface);
    context.fillRect(x, headerTop, width, headerHeight);
    setFill(box.cluster.color, 0.5);
    context.fillRect(x, headerTop, width, headerHeight);
    setFill(theme.text);
    context.textAlign = "left";
    // In a sliver at the viewport's left edge, the title ends with its box instead of entering the next one.
    const titleLeft = Math.min(visibleLeft + 6, x + width - measureEmWidth(title, "bold") * fontSize);
    drawText(title, titleLeft, headerTop + headerHeight / 2 + 1, fontSize, "bold");
    return { x, y: headerTop, width, height: headerHeight };
  }

  /** Draw an outline around a label, if there is one. */
  function drawOutline(label, lineWidth, dashPattern = []) {
    if (!label) return;
    const { x, y, width, height } = drawnRectangles.get(label) ?? getLabelRectangle(label);
    context.lineWidth = lineWidth;
    context.setLineDash(dashPattern);
    context.strokeRect(x - 3, y - 1, width + 6, height + 2);
    context.setLineDash([]);
  }

  /** Redraw the whole viewport. */
  function drawMap() {
    const theme = readTheme();
    const visibleBoxes = clusterBoxes.filter(box => isVisible(toScreenRectangle(box)));
    context.clearRect(0, 0, view.width, view.height);
    drawnRectangles.clear();
    for (const box of visibleBoxes) {
      const { x, y, width, height } = toScreenRectangle(box);
      setFill(box.cluster.color, 0.13);
      context.fillRect(x, y, width, height);
      context.globalAlpha = 1;
      for (const genreBox of box.genreBoxes) {
        if (isVisible(toScreenRectangle(genreBox))) drawGenre(genreBox, box.cluster.color, theme);
      }
    }
    drawPreviews(visibleBoxes.map(box => drawClusterHeader(box, theme)), theme);
    context.globalAlpha = 1;
    context.strokeStyle = theme.text;
    for (const label of neighborLabels) drawOutline(label, 1, [3, 3]);
    drawOutline(hoveredLabel, 1.5);
    drawOutline(selectedLabel, 2.5);
    isDrawScheduled = false;
  }

  /** Redraw in the next animation frame. */
  function scheduleDraw() {
    if (!isDrawScheduled) requestAnimationFrame(drawMap);
    isDrawScheduled = true;
  }

  /** Stretch a cluster's genres into the space that its header leaves, because a header grows less than the map. */
  function fitGenresToHeader(box) {
    const headerHeight = Math.min(box.headerHeight, MAX_STICKY_HEADER_HEIGHT / view.zoom);
    const factor = (box.height - headerHeight) / (box.height - box.fittedHeaderHeight);
    const bottom = box.y + box.height;
    const stretch = y => bottom - (bottom - y) * factor;
    box.fittedHeaderHeight = headerHeight;
    if (!Number.isFinite(factor) || factor <= 0) return;
    for (const genreBox of box.genreBoxes) {
      Object.assign(genreBox, { y: stretch(genreBox.y), height: genreBox.height * factor, titleY: stretch(genreBox.titleY) });
      for (const label of genreBox.labels) label.y = stretch(label.y);
    }
  }

  /** Move and zoom the viewport, within the bounds of the map. */
  function setView(left, top, zoom) {
    view.zoom = clamp(zoom, 1, view.maxZoom);
    clusterBoxes.forEach(fitGenresToHeader);
    view.left = clamp(left, 0, view.width - view.width / view.zoom);
    view.top = clamp(top, 0, view.height - view.height / view.zoom);
    scheduleDraw();
  }

  /** Show the whole map. */
  const resetView = () => setView(0, 0, 1);

  /** Multiply the zoom by factor, keeping the screen point (x, y) fixed. */
  function zoomBy(factor, x = view.width / 2, y = view.height / 2) {
    const zoom = clamp(view.zoom * factor, 1, view.maxZoom);
    setView(view.left + x / view.zoom - x / zoom, view.top + y / view.zoom - y / zoom, zoom);
  }

  /** Pan and zoom as needed to make a label legible and fully visible, and return its bounds in the window. */
  function revealLabel(label) {
    const { x, y, width, height } = getLabelRectangle(label);
    const fontSize = getLimitingFontSize(label.fontSize / label.scale);
    const isLargeEnough = fontSize * view.zoom >= 1.1 * MIN_LEGIBLE_FONT_SIZE;
    const minY = view.top > 0 ? MAX_STICKY_HEADER_HEIGHT : 0;
    const isFullyVisible = x >= 0 && y >= minY && x + width <= view.width && y + height <= view.height;
    if (!isLargeEnough || !isFullyVisible) {
      // The zoom comes first, because it moves the label.
      setView(view.left, view.top, isLargeEnough ? view.zoom : REVEAL_FONT_SIZE / fontSize);
      setView(label.x - view.width / view.zoom / 2, label.y - view.height / view.zoom / 2, view.zoom);
    }
    const bounds = getLabelRectangle(label);
    const origin = canvas.getBoundingClientRect();
    return { ...bounds, x: origin.x + bounds.x, y: origin.y + bounds.y };
  }

  /** Set or clear the label under the pointer or keyboard cursor, and describe it in the status line. */
  function setHoveredLabel(label) {
    if (label === hoveredLabel) return;
    hoveredLabel = label;
    const statusLine = getElement("pointed");
    if (label) {
      const { name, genre, cluster } = label.artist;
      statusLine.replaceChildren(createIsolatedText(name), ` · ${genre} · ${cluster.name}`);
      canvas.style.cursor = "pointer";
    } else {
      statusLine.replaceChildren();
      canvas.style.cursor = view.zoom > 1 ? "grab" : "";
    }
    scheduleDraw();
  }

  /** Return the label at a pointer event's position, ignoring labels that are drawn as bars. */
  function findLabelAt({ offsetX, offsetY }) {
    return labels.find(label => {
      const bounds = drawnRectangles.get(label);
      return bounds
        && Math.abs(bounds.x + bounds.width / 2 - offsetX) < bounds.width / 2 + 3
        && Math.abs(bounds.y + bounds.height / 2 - offsetY) < bounds.height / 2 + 1;
    });
  }

  /** Return the nearest label from the keyboard cursor in the direction of the unit vector (dx, dy). */
  function findAdjacentLabel(dx, dy) {
    const origin = hoveredLabel ?? lastSelectedLabel ?? {
      x: view.left + view.width / view.zoom / 2 - dx,
      y: view.top + view.height / view.zoom / 2 - dy,
    };
    const getCost = label => {
      const forwardDistance = (label.x - origin.x) * dx + (label.y - origin.y) * dy;
      // A horizontal move strongly prefers the same line.
      const lateralPenalty = dx ? 6 * Math.abs(label.y - origin.y) : Math.abs(label.x - origin.x) / 2;
      return forwardDistance > 0.01 ? forwardDistance + lateralPenalty : Infinity;
    };
    const nearest = labels.reduce((best, label) => (getCost(label) < getCost(best) ? label : best));
    return getCost(nearest) < Infinity ? nearest : (hoveredLabel ?? nearest);
  }

  /** Move the keyboard cursor to the adjacent label, and reveal it. */
  function moveCursor(dx, dy) {
    setHoveredLabel(findAdjacentLabel(dx, dy));
    const { y } = revealLabel(hoveredLabel);
    // The map can be taller than the window, and the search box covers the top.
    scrollBy(0, y - clamp(y, innerHeight / 5, 0.8 * innerHeight));
  }

  /** Start a drag or a pinch. A pinch never counts as a click. */
  function handlePointerDown(event) {
    activePointers.set(event.pointerId, event);
    canvas.setPointerCapture(event.pointerId);
    dragDistance = activePointers.size > 1 ? Infinity : 0;
  }

  /** Hover with no pressed pointer, pan with one, and pan and pinch-zoom with two. */
  function handlePointerMove(event) {
    const previous = activePointers.get(event.pointerId);
    if (!previous) {
      setHoveredLabel(findLabelAt(event));
      return;
    }
    const anchor = [...activePointers.values()].find(pointer => pointer !== previous);
    const dx = event.clientX - previous.clientX;
    const dy = event.clientY - previous.clientY;
    activePointers.set(event.pointerId, event);
    dragDistance += Math.hypot(dx, dy);
    if (anchor) {
      const getSpan = ({ clientX, clientY }) =>
        Math.hypot(clientX - anchor.clientX, clientY - anchor.clientY) || 1;
      const { x, y } = canvas.getBoundingClientRect();
      const [centerX, centerY] = [(anchor.clientX + previous.clientX) / 2, (anchor.clientY + previous.clientY) / 2];
      zoomBy(getSpan(event) / getSpan(previous), centerX - x, centerY - y);
    }
    // The map follows the center of the pointers.
    const scale = view.zoom * activePointers.size;
    setView(view.left - dx / scale, view.top - dy / scale, view.zoom);
  }

  /** Select the clicked artist. On a large map, a click on the background zooms in. */
  function handleClick(event) {
    if (dragDistance > MAX_CLICK_DRAG_DISTANCE || event.detail > 1) return;
    const label = findLabelAt(event);
    if (label) selectArtist(label.artist);
    else if (labels.length > SMALL_MAP_MAX_ARTISTS) zoomBy(ZOOM_STEP, event.offsetX, event.offsetY);
  }

  /** Zoom in on a double click on the background. */
  function handleDoubleClick(event) {
    if (!findLabelAt(event)) zoomBy(ZOOM_STEP, event.offsetX, event.offsetY);
  }

  /** Zoom with the wheel. On the unzoomed map this needs Ctrl or Meta, so that the page can scroll. */
  function handleWheel(event) {
    if (!event.ctrlKey && !event.metaKey && view.zoom === 1) return;
    event.preventDefault();
    zoomBy(Math.exp(-clamp(event.deltaY, -40, 40) / 150), event.offsetX, event.offsetY);
  }

  const keyActions = {
    ArrowLeft: () => moveCursor(-1, 0),
    ArrowRight: () => moveCursor(1, 0),
    ArrowUp: () => moveCursor(0, -1),
    ArrowDown: () => moveCursor(0, 1),
    "+": () => zoomBy(KEYBOARD_ZOOM_STEP),
    "=": () => zoomBy(KEYBOARD_ZOOM_STEP),
    "-": () => zoomBy(1 / KEYBOARD_ZOOM_STEP),
    0: resetView,
    Enter: () => hoveredLabel && selectArtist(hoveredLabel.artist),
  };

  /** Run the key's action, unless a modifier makes it a browser shortcut. */
  function handleKeyDown(event) {
    const action = keyActions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  /** Recompute the layout and resize the canvas, if its width has changed. */
  function resizeCanvas() {
    if (!canvas.clientWidth || canvas.clientWidth === view.width) return;
    view.width = canvas.clientWidth;
    view.height = layOutMap(clusterBoxes, view.width);
    for (const box of clusterBoxes) box.fittedHeaderHeight = box.headerHeight;
    const minFontSize = labels.reduce((min, label) => Math.min(min, label.fontSize), Infinity);
    medianFontSize = labels.map(label => label.fontSize / label.scale).sort((a, b) => a - b)[labels.length >> 1];
    view.maxZoom = Math.max(ZOOM_STEP, MAX_ZOOM_FONT_SIZE / minFontSize);
    canvas.style.height = `${view.height}px`;
    canvas.width = view.width * devicePixelRatio;
    canvas.height = view.height * devicePixelRatio;
    // Resizing a canvas resets its context's state.
    context.cachedFont = "";
    context.textBaseline = "middle";
    context.scale(devicePixelRatio, devicePixelRatio);
    resetView();
  }

  /** Outline the selected artist and its neighbors. With no arguments, clear the outlines. */
  function setSelection(artist, neighbors = []) {
    selectedLabel = labelsByArtist.get(artist);
    lastSelectedLabel = selectedLabel ?? lastSelectedLabel;
    neighborLabels = neighbors.map(neighbor => labelsByArtist.get(neighbor));
    scheduleDraw();
  }

  /** Reveal the artist's label, scroll the page to it, and focus the map. Return the x of the label's right edge. */
  function revealArtist(artist) {
    const { x, y, width } = revealLabel(labelsByArtist.get(artist));
    // Scroll it to the upper third, because on a phone the panel covers the lower half.
    scrollBy(0, y - innerHeight / 3);
    canvas.focus({ preventScroll: true });
    return x + width;
  }

  canvas.onpointerdown = handlePointerDown;
  canvas.onpointermove = handlePointerMove;
  canvas.onpointerup = canvas.onpointercancel = event => activePointers.delete(event.pointerId);
  canvas.onpointerleave = () => setHoveredLabel(undefined);
  canvas.onclick = handleClick;
  canvas.ondblclick = handleDoubleClick;
  canvas.onkeydown = handleKeyDown;
  canvas.addEventListener("wheel", handleWheel, { passive: false });
  // touch-action alone would let some browsers scroll the page with two fingers.
  canvas.addEventListener("touchmove", event => event.touches.length > 1 && event.preventDefault(), { passive: false });
  getElement("zoom-in").onclick = () => zoomBy(ZOOM_STEP);
  getElement("zoom-out").onclick = () => zoomBy(1 / ZOOM_STEP);
  getElement("zoom-all").onclick = resetView;
  addEventListener("resize", resizeCanvas);
  matchMedia("(prefers-color-scheme: dark)").onchange = scheduleDraw;
  resizeCanvas();

  return { setSelection, revealArtist };
})();
