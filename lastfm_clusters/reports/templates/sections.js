// Renders the report's text sections: overview, changes, cluster cards, excluded artists and method.

const OVERVIEW_ARTIST_COUNT = 8;
const MAX_CLUSTERS_WITH_OVERVIEW_ARTISTS = 12;
// Each artist's link in its cluster card or in the list of excluded artists.
const linksByArtist = new Map();
const maxShare = Math.max(...[...data.clusters, data.leftOut].map(row => row.share));

/** Return the attributes that give an element and its descendants the cluster's color. */
const getColorAttributes = cluster => ({ style: `--cluster-color: ${cluster.color}` });

/** Return a badge with the cluster's id. */
const createBadge = cluster => createElement("span", { class: "id" }, String(cluster.id));

/** Return a bar that fills this fraction of its container's width. */
function createBar(fraction) {
  const bar = createElement("span", { class: "bar", style: `width: ${100 * fraction}%` });
  return createElement("span", {}, bar);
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
    createBadge(cluster),
    createElement("b", {}, createIsolatedText(cluster.name)),
    createBar(cluster.share / maxShare),
    createElement("span", {}, cluster.percent),
    showsArtists && createElement("span", { class: "faint" }, joinIsolatedTexts(topNames, " · ")),
  );
}

/** Return the overview's row for plays that are in no cluster. */
function createExcludedRow({ share, percent }) {
  return createElement(
    "div",
    { class: "excluded faint" },
    createElement("span", {}, "left out"),
    createBar(share / maxShare),
    createElement("span", {}, percent),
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
  const caption = tagRows.length ? `${cluster.size}. Their mean tag weights:` : `${cluster.size}`;
  return createElement(
    "section",
    { class: "card box", id: `cluster-${cluster.id}`, ...getColorAttributes(cluster) },
    createElement("h3", {}, createBadge(cluster), " ", createIsolatedText(cluster.name)),
    createElement("p", { class: "faint" }, caption),
    createElement("div", { class: "tags faint" }, tagRows),
    genreSections,
  );
}

/** Append children to the element with this id, and unhide it. */
function renderSection(id, ...children) {
  populateElement(getElement(id), {}, ...children).hidden = false;
}

/** Render the summary line and a row for each cluster. */
function renderOverview() {
  getElement("summary").textContent = data.summary;
  const heading = createElement("h2", {}, `Clusters, by share of ${data.artists.plays ? data.countNoun : "artists"}`);
  renderSection("groups", heading, data.clusters.map(createOverviewRow), data.leftOut.share > 0 && createExcludedRow(data.leftOut));
}

/** Return a section that lists artists with their counts, as bars in their clusters' colors. */
function createHighlightSection({ heading, artists: ids }) {
  const members = ids.map(id => artists[id]);
  const createRow = artist =>
    createElement(
      "li",
      artist.cluster ? getColorAttributes(artist.cluster) : {},
      createArtistLink(artist),
      createBar(artist.plays / members[0].plays),
      createElement("span", {}, artist.plays.toLocaleString("en")),
    );
  const list = createElement("ol", {}, members.map(createRow));
  return createElement("section", { class: "highlights box" }, createElement("h2", {}, heading), list);
}

/** Render the changes against one baseline. */
function renderChanges({ heading, note, sections }) {
  const rows = sections.map(section => [section.name, createList(section.items.map(createChangeItem), section.previewLimit)]);
  renderSection(
    "changes",
    createElement("h2", {}, heading),
    createElement("p", {}, note),
    createElement("dl", {}, createDefinitions(rows)),
  );
}

/** Render a card for each cluster. */
function renderClusterCards() {
  const tagWeights = data.clusters.flatMap(cluster => cluster.tags.map(([, weight]) => weight));
  const maxTagWeight = Math.max(...tagWeights);
  renderSection("cards", data.clusters.map(cluster => createClusterCard(cluster, maxTagWeight)));
}

/** Render the unclustered artists by reason, except those that were not looked up or are no longer in the source. */
function renderExcludedArtists() {
  const groups = Object.keys(data.reasons)
    .filter(reason => reason !== "left" && reason !== "beyond limit")
    .map(reason => ({ reason, members: artists.filter(artist => artist.reason === reason) }))
    .filter(({ members }) => members.length > 0);
  renderSection(
    "left-out",
    createElement("h2", {}, `Left out: ${data.unclustered}`),
    createElement("p", { class: "faint" }, data.unclusteredHint),
    groups.map(({ reason, members }) => [
      createElement("h4", {}, reason),
      createElement("p", { class: "faint" }, data.reasons[reason]),
      createArtistList(members),
    ]),
  );
}

/** Render the clustering settings and the data attributions. */
function renderMethodAndCredits() {
  const rows = Object.entries(data.method).map(([name, items]) => [name, items.join(" · ")]);
  renderSection("method", createDefinitions(rows));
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
getElement("groups").after(...data.highlights.map(createHighlightSection));
data.changes.forEach(renderChanges);
renderClusterCards();
if (data.unclustered.length) renderExcludedArtists();
renderMethodAndCredits();
centerTree();
