// The artist panel. The URL fragment holds the selection, so panels can be linked to and Back works.

const NEIGHBOR_COUNT = 8;
const panel = getElement("panel");
// The element that regains focus when the panel closes.
let previouslyFocused;

/** Set the URL fragment, and save the scroll position in the history entry that this leaves. */
function setFragment(fragment) {
  history.replaceState({ scrollY }, "");
  location.hash = fragment;
}

/** Scroll to the position that setFragment saved. For an entry with a section's fragment, Back would go to that section. */
function restoreScrollPosition() {
  if (!history.state) return;
  scrollTo(0, history.state.scrollY);
  history.replaceState(null, "");
}

/** Open the artist's panel by setting the URL fragment. With no artist, close the panel. */
function selectArtist(artist) {
  if (!panel.contains(document.activeElement)) previouslyFocused = document.activeElement;
  // An empty fragment would scroll to the top.
  setFragment(artist ? getArtistHash(artist) : "#-");
  if (artist) panel.focus({ preventScroll: true });
}

/** Return a button that calls onClick. */
function createButton(attributes, label, onClick) {
  const button = createElement("button", attributes, label);
  button.onclick = onClick;
  return button;
}

/** Return a link to the cluster's card. */
function createClusterLink(cluster) {
  const attributes = { href: `#cluster-${cluster.id}`, ...getColorAttributes(cluster) };
  return createElement("a", attributes, createSwatch(), createIsolatedText(cluster.name));
}

/** Return a definition list of the artist's details, omitting those that it lacks. */
function createArtistDetails(artist) {
  const { cluster, genre, rank, plays, discoveryMonth, tags = [] } = artist;
  const { firstSeen, peak, snapshotCount, lastSeen } = getChartRun(artist);
  const rows = [
    ["Cluster", cluster && createClusterLink(cluster)],
    ["Genre", genre],
    ["Rank", rank && `#${rank}`],
    ["Peak", peak && `#${peak}`],
    ["First seen", firstSeen],
    ["Last seen", lastSeen],
    ["Listed in", snapshotCount && `${snapshotCount.toLocaleString("en")} snapshot${snapshotCount === 1 ? "" : "s"}`],
    [data.countLabel, plays && plays.toLocaleString("en")],
    ["Discovered", discoveryMonth && formatMonths(discoveryMonth)],
    ["Tags", tags.length > 0 && createList(tags.map(index => createIsolatedText(data.tagNames[index])))],
  ];
  return createElement("dl", {}, createDefinitions(rows.filter(([, value]) => value)));
}

/** Return a paragraph for an artist in no cluster. */
function createExclusionNote({ reason }) {
  if (reason === "left") return createElement("p", {}, data.reasons.left);
  return createElement("p", {}, "This artist is in no cluster. ", createReasonLink());
}

/** Reveal the artist on the map, and move the panel to the other side if it would cover the name. */
function showOnMap(artist) {
  const labelRight = map.revealArtist(artist);
  panel.classList.remove("on-left");
  panel.classList.toggle("on-left", labelRight > panel.getBoundingClientRect().left);
}

/** Replace the panel's content with the artist's details and neighbors. */
function renderPanel(artist, neighbors) {
  const mapButton = artist.cluster && createButton({}, "Show on the map", () => showOnMap(artist));
  const closeButton = createButton({ "aria-label": "Close" }, "×", () => selectArtist());
  const linkAttributes = { href: getServiceUrl(artist), target: "_blank", rel: "noopener" };
  panel.replaceChildren();
  populateElement(
    panel,
    {},
    createElement("div", { class: "title-bar" }, createElement("h2", {}, createIsolatedText(artist.name)), closeButton),
    artist.reason && createExclusionNote(artist),
    createArtistDetails(artist),
    createElement("p", {}, mapButton, " ", createElement("a", linkAttributes, `On ${serviceName}`)),
    neighbors.length > 0 && createElement("h4", {}, "Nearest artists"),
    neighbors.map(createArtistRow),
  );
}

/** Update the panel, the highlighted link and the map to match the URL fragment. */
function updateSelection() {
  const artist = artistsByName.get(new URLSearchParams(location.hash.slice(1)).get("artist"));
  const wasOpen = !panel.hidden;
  document.querySelector(".chosen")?.classList.remove("chosen");
  panel.hidden = !artist;
  if (!artist) {
    map.setSelection();
    panel.classList.remove("on-left");
    if (wasOpen) previouslyFocused?.focus({ preventScroll: true });
    return;
  }
  const neighbors = artist.cluster ? findNearestArtists(artist, NEIGHBOR_COUNT) : [];
  renderPanel(artist, neighbors);
  panel.scrollTop = 0;
  linksByArtist.get(artist)?.classList.add("chosen");
  map.setSelection(artist, neighbors);
  panel.focus({ preventScroll: true });
}

/** Go to the element that the URL fragment names, and open the Method section if it contains that element. */
function showSection(fragment) {
  const section = document.querySelector(fragment);
  section.closest("details")?.setAttribute("open", "");
  setFragment(fragment);
  // Assigning an unchanged fragment does not scroll.
  section.scrollIntoView();
}

/** Handle an unmodified click on an artist link or a fragment link within the page. */
function handleLinkClick(event) {
  const link = event.target.closest("a[data-artist], a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // In a notebook's iframe, the default action would navigate away even for a fragment link.
  event.preventDefault();
  if (link.dataset.artist) selectArtist(artists[link.dataset.artist]);
  else showSection(link.getAttribute("href"));
}

addEventListener("hashchange", updateSelection);
addEventListener("hashchange", restoreScrollPosition);
addEventListener("click", handleLinkClick);
updateSelection();
