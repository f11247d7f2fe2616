// Renders the report's text sections: overview, changes, cluster cards, excluded artists and method.

const OVERVIEW_ARTIST_COUNT = 8;
const MAX_CLUSTERS_WITH_OVERVIEW_ARTISTS = 12;
// On a phone, each list of a chart's changes starts with this many items, so that the lists fit the first screen.
const PHONE_CHANGE_COUNT = 2;
// Each artist's link in its cluster card or in the list of excluded artists.
const linksByArtist = new Map();
const maxShare = Math.max(...[...data.clusters, data.leftOut].map(row => row.share));

/** Return the attributes that give an element and its descendants the cluster's color. */
const getColorAttributes = cluster => ({ style: `--cluster-color: ${cluster.color}` });

/** Return a dot in the color of the enclosing element's cluster. An id would be mistaken for a rank. */
const createSwatch = () => createElement("span", { class: "swatch" });

/** Return a bar that fills this fraction of its container's width. */
function createBar(fraction) {
  const bar = createElement("span", { class: "bar", style: `width: ${100 * fraction}%` });
  return createElement("span", { class: "track" }, bar);
}

/** Return the dt and dd elements for [term, description] pairs. */
function createDefinitions(pairs) {
  return pairs.map(([term, description]) => [
    createElement("dt", {}, term),
    createElement("dd", {}, description),
  ]);
}

/** Return the texts as isolated elements, with separator between them. */
function joinIsolatedTexts(texts, separator) {
  return texts.map((text, index) => [index > 0 ? separator : "", createIsolatedText(text)]);
}

/** Return an inline list. On screen, but not in print, a button replaces the items after visibleCount. */
function createList(items, visibleCount = Infinity) {
  const list = createElement("div", { class: "list" });
  const isCollapsed = items.length > visibleCount + 1;
  items.forEach((item, index) => {
    if (isCollapsed && index >= visibleCount) item.className = "later";
    list.append(item, " ");
  });
  if (isCollapsed) {
    const button = createElement("button", {}, `${(items.length - visibleCount).toLocaleString("en")} more`);
    button.onclick = () => {
      list.classList.add("open");
      (items[visibleCount].querySelector("a") ?? items[visibleCount]).focus();
    };
    list.append(button);
  }
  return list;
}

/** Return how many artists a list shows while collapsed, which is fewer in larger reports. */
function getVisibleArtistCount() {
  if (artists.length > 2000) return 5;
  return artists.length > 300 ? 12 : Infinity;
}

/** Return a list of links to the members, optionally with their genres, and register them in linksByArtist. */
function createArtistList(members, showsGenres = false) {
  const links = members.map(createArtistLink);
  members.forEach((artist, index) => linksByArtist.set(artist, links[index]));
  const appendGenre = (link, index) =>
    createElement("span", {}, link, " ", createElement("bdi", { class: "faint" }, members[index].genre));
  return createList(showsGenres ? links.map(appendGenre) : links, getVisibleArtistCount());
}

/** Return the cluster's row in the overview. */
function createOverviewRow(cluster) {
  const topNames = cluster.artists.slice(0, OVERVIEW_ARTIST_COUNT).map(id => artists[id].name);
  const showsArtists = data.clusters.length <= MAX_CLUSTERS_WITH_OVERVIEW_ARTISTS;
  return createElement(
    "a",
    { class: "group", href: `#cluster-${cluster.id}`, ...getColorAttributes(cluster) },
    createElement("b", {}, createIsolatedText(cluster.name)),
    createElement("b", {}, cluster.percent),
    createBar(cluster.share / maxShare),
    showsArtists && createElement("span", { class: "faint" }, joinIsolatedTexts(topNames, " · ")),
  );
}

/** Return the overview's row for the artists in no cluster, which links to their list. */
function createExcludedRow({ share, percent }) {
  return createElement(
    "a",
    { class: "group excluded", href: "#left-out" },
    createElement("span", {}, createElement("u", {}, "Left out"), `: ${share ? "artists in no cluster" : data.unclustered}`),
    share > 0 && [createElement("span", {}, percent), createBar(share / maxShare)],
  );
}

/** Return one entry of the changes section. subject is an artist's id or a text. */
function createChangeItem([subject, detail]) {
  const name = typeof subject === "number" ? createArtistLink(artists[subject]) : createIsolatedText(subject);
  if (!detail) return createElement("span", {}, name);
  // Both sides of an arrow are isolated, because right-to-left text would otherwise swap them.
  const sides = joinIsolatedTexts(detail.split(" → "), " → ");
  return createElement("span", {}, name, " ", createElement("span", { class: "faint" }, sides));
}

/** Return the cluster's card. All cards scale their tag bars to maxTagWeight. */
function createClusterCard(cluster, maxTagWeight) {
  const tagRows = cluster.tags.map(([tag, weight, formattedWeight]) => [
    createIsolatedText(tag),
    createBar(weight / maxTagWeight),
    createElement("span", {}, formattedWeight),
  ]);
  const genreSections = cluster.genres.map(genre => {
    const count = createElement("span", { class: "faint" }, genre.artists.length.toLocaleString("en"));
    return [
      createElement("h4", {}, createIsolatedText(genre.name), " ", count),
      createArtistList(genre.artists.map(id => artists[id]), "artistGenres" in genre),
    ];
  });
  const caption = tagRows.length ? `${cluster.size}. Their typical tags:` : `${cluster.size}`;
  return createElement(
    "section",
    { class: "card box", id: `cluster-${cluster.id}`, ...getColorAttributes(cluster) },
    createElement("h3", {}, createIsolatedText(cluster.name)),
    createElement("p", { class: "faint" }, caption),
    createElement("div", { class: "tags faint" }, tagRows),
    genreSections,
  );
}

/** Append children to the element with this id, and unhide it. */
function renderSection(id, ...children) {
  populateElement(getElement(id), {}, ...children).hidden = false;
}

/** Render a row for each cluster, and one for the artists in none. */
function renderOverview() {
  const heading = createElement("h2", {}, `Clusters, by share of ${data.artists.plays ? data.countNoun : "artists"}`);
  const rows = [data.clusters.map(createOverviewRow), data.unclustered && createExcludedRow(data.leftOut)];
  renderSection("groups", heading, createElement("div", {}, rows));
}

/** Return a section that lists artists with their counts, as bars in their clusters' colors. */
function createHighlightSection({ heading, artists: ids }) {
  const members = ids.map(id => artists[id]);
  const createRow = artist =>
    createElement(
      "li",
      artist.cluster ? getColorAttributes(artist.cluster) : {},
      createArtistLink(artist),
      createElement("span", { class: "faint" }, artist.plays.toLocaleString("en")),
      createBar(artist.plays / members[0].plays),
    );
  const hasGrayBars = members.some(artist => !artist.cluster);
  return createElement(
    "section",
    { class: "highlights box" },
    createElement("h2", {}, heading),
    createElement("ol", {}, members.map(createRow)),
    hasGrayBars && createElement("p", { class: "faint" }, "A gray bar marks an artist in no cluster."),
  );
}

/** Return the element that shows the changes against one baseline. */
function createChangeBlock({ heading, note, sections }) {
  const maxCount = data.isServiceList && matchMedia("(max-width: 720px)").matches ? PHONE_CHANGE_COUNT : Infinity;
  const rows = sections.map(({ name, items, previewLimit }) => [
    name,
    populateElement(createList(items.map(createChangeItem), Math.min(previewLimit, maxCount)), { "data-section": name }),
  ]);
  const list = createElement("dl", {}, createDefinitions(rows));
  return createElement("div", {}, createElement("h2", {}, heading), note && createElement("p", {}, note), list);
}

/** Render the changes. In a period's report, only the comparison with the previous period is in the overview. */
function renderChanges() {
  const overviewCount = data.isPeriodReport ? Number(data.hasPreviousPeriod) : Infinity;
  data.changes.forEach((block, index) =>
    renderSection(index < overviewCount ? "changes" : "secondary-changes", createChangeBlock(block)),
  );
  getElement("changes").classList.toggle("chart", data.isServiceList);
  if (data.hasPreviousPeriod) {
    // Without this, a genre's share would seem to contradict that of the cluster with the same name.
    const caption = "An artist counts for each of its genres, so a genre's share differs from a cluster's.";
    getElement("changes").classList.add("comparison");
    if (data.changes[0].sections.length > 1) renderSection("changes", createElement("p", { class: "faint" }, caption));
  }
  // The overview's layout depends on its number of sections.
  if (getElement("changes").hidden) getElement("changes").remove();
}

/** Render a card for each cluster. */
function renderClusterCards() {
  const tagWeights = data.clusters.flatMap(cluster => cluster.tags.map(([, weight]) => weight));
  const maxTagWeight = Math.max(...tagWeights);
  renderSection("cards", data.clusters.map(cluster => createClusterCard(cluster, maxTagWeight)));
}

/** Return a link to the reasons for which artists are in no cluster. They are technical, so they are in Method. */
const createReasonLink = () => createElement("a", { href: "#reasons" }, "Why?");

/** Render the artists in no cluster, the most played first. */
function renderExcludedArtists() {
  const members = artists
    .filter(artist => artist.reason && artist.reason !== "left")
    .sort((a, b) => (b.plays ?? 0) - (a.plays ?? 0));
  const unnamedCount = data.leftOut.count - members.length;
  const sentences = [
    "These artists count in the totals, but are in no cluster.",
    data.artists.plays && members.length > 1 && `Those with the most ${data.countNoun} come first.`,
    unnamedCount > 0 && `Not listed: ${unnamedCount.toLocaleString("en")}.`,
  ];
  renderSection(
    "left-out",
    createElement("h2", {}, `Left out: ${data.unclustered}`),
    createElement("p", { class: "faint" }, sentences.filter(Boolean).join(" "), " ", createReasonLink()),
    createArtistList(members),
  );
}

/** Return the Method section's part that lists the left-out artists by reason, with the hints on including them. */
function createExclusionReasons() {
  const groups = Object.entries(data.reasons).flatMap(([reason, description]) => {
    const members = artists.filter(artist => artist.reason === reason);
    if (reason === "left" || members.length === 0) return [];
    const list = createList(members.map(createArtistLink), getVisibleArtistCount());
    return [[reason, [createElement("p", { class: "faint" }, description), list]]];
  });
  return createElement(
    "div",
    { id: "reasons" },
    createElement("dl", {}, createDefinitions(groups)),
    createElement("p", {}, data.unclusteredHint),
    data.isTruncated && createElement("p", {}, "Only the top artists were fetched; a higher --limit includes more."),
  );
}

/** Render the technical details, which appear nowhere else on the page, and the data attributions. */
function renderMethodAndCredits() {
  const ids = data.clusters.toSorted((a, b) => a.id - b.id).map(({ id, name }) => `${id}. ${name}`);
  const phrasesByLabel = { ...(data.fetchedAt && { Fetched: [data.fetchedAt] }), ...data.method, "Cluster ids": ids };
  const rows = Object.entries(phrasesByLabel).map(([label, phrases]) => [label, joinIsolatedTexts(phrases, " · ")]);
  renderSection("method", createElement("dl", {}, createDefinitions(rows)), createExclusionReasons());
  for (const [text, href] of Object.entries(data.credits)) {
    renderSection("credits", href ? createElement("a", { href }, text) : text, ". ");
  }
}

/** Scroll the tree to its horizontal center, for viewports that are narrower than it. */
function centerTree() {
  const figure = document.querySelector("#tree .wide");
  figure.scrollLeft = (figure.scrollWidth - figure.clientWidth) / 2;
}

renderOverview();
renderChanges();
renderSection("overview", data.highlights.map(createHighlightSection));
renderClusterCards();
if (data.unclustered.length) renderExcludedArtists();
renderMethodAndCredits();
centerTree();
// A printed page cannot be expanded.
addEventListener("beforeprint", () => getElement("method").setAttribute("open", ""));
