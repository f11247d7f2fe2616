// The search box, its results, and the page's keyboard shortcuts.

const RESULT_PAGE_SIZE = 200;
const searchInput = getElement("search");
const resultsPopup = getElement("results");
const resultList = getElement("hits");
// People omit these words, or write them in several ways: "Mumford & Sons", "Guns N' Roses".
const OPTIONAL_WORDS = new Set(["the", "and", "n"]);
// A shorter key would match inside unrelated words, as that of "r&b" does in "Herbie".
const MIN_INFIX_LENGTH = 4;
const FOLDING_PATTERN = new RegExp(data.folding.pattern, "gu");
const searchFormsByText = new Map();
// Each genre has its spellings, the first of which is its name, and the ids of its artists, subgenres included.
const searchGenres = data.genres.map(([spellings, idDeltas]) => {
  let id = 0;
  return { spellings, artistIds: new Set(idDeltas.map(delta => (id += delta))) };
});
const genresByText = new Map();
let searchResults = [];

/** Return the words that get_search_key in names.py joins, by its rule. Text of only punctuation is one word. */
function splitWords(text) {
  const decomposed = text.normalize("NFKD").toLowerCase();
  const folded = decomposed.replace(FOLDING_PATTERN, match => data.folding.replacements[match] ?? "");
  return folded.match(/[\p{L}\p{N}\p{M}]+/gu) ?? [text.trim()];
}

/** Return the forms in which a text is compared: its words, and a key without the OPTIONAL_WORDS. */
function getSearchForms(text) {
  if (!searchFormsByText.has(text)) {
    const words = splitWords(text);
    const key = words.filter(word => !OPTIONAL_WORDS.has(word)).join("") || words.join("");
    searchFormsByText.set(text, { words, key, joined: words.join("") });
  }
  return searchFormsByText.get(text);
}

/** Return the genre of which text is a spelling, alias or synonym, or undefined. */
function findGenre(text) {
  if (!genresByText.has(text)) {
    const { words, key } = getSearchForms(text);
    const spelling = words.map(word => (word === "n" ? "and" : word)).join("");
    const genre = searchGenres.find(({ spellings }) => spellings.some(other => getSearchForms(other).joined === spelling))
      ?? searchGenres.find(({ spellings: [name] }) => getSearchForms(name).key === key);
    genresByText.set(text, genre);
  }
  return genresByText.get(text);
}

/** Return the predicates by which an artist can match the lowercase query, the best first. */
function createCriteria(query) {
  const { key, joined } = getSearchForms(query);
  const genre = findGenre(query);
  const isEqual = text => getSearchForms(text).key === key || getSearchForms(text).joined === joined;
  const startsAtWord = text =>
    getSearchForms(text).words.some((_, index, words) => words.slice(index).join("").startsWith(joined));
  const isSameTag = text => text && (genre ? findGenre(text) === genre : isEqual(text));
  const isLongKey = key.length >= MIN_INFIX_LENGTH;
  // The criteria with !genre would give each spelling of a genre other results: the key of "r&b" starts "RBD".
  return [
    ({ name }) => name.toLowerCase() === query,
    ({ name }) => isEqual(name),
    artist => isSameTag(artist.genre),
    ({ name }) => getSearchForms(name).joined.startsWith(joined) || (!genre && getSearchForms(name).key.startsWith(key)),
    ({ name }) => startsAtWord(name),
    ({ id }) => genre?.artistIds.has(id),
    ({ tags }) => tags?.some(index => isSameTag(data.tagNames[index])),
    artist => !genre && artist.genre && getSearchForms(artist.genre).key.endsWith(key),
    ({ name }) => !genre && (name.toLowerCase().includes(query) || (isLongKey && getSearchForms(name).key.includes(key))),
    ({ cluster }) => cluster && (isSameTag(cluster.name) || (!genre && isLongKey && startsAtWord(cluster.name))),
  ];
}

/** Return the artists that match the lowercase query, ordered by match priority and then by rank. */
function searchArtists(query) {
  const criteria = createCriteria(query);
  return artists
    .map(artist => ({ artist, priority: criteria.findIndex(criterion => criterion(artist)) }))
    .filter(match => match.priority >= 0)
    .sort((a, b) => a.priority - b.priority || (a.artist.rank ?? Infinity) - (b.artist.rank ?? Infinity))
    .map(match => match.artist);
}

/** Append the next page of results to the list. */
function appendResultPage() {
  const start = resultList.children.length;
  const rows = searchResults.slice(start, start + RESULT_PAGE_SIZE).map(createArtistRow);
  // The arrow keys move among the results, and Tab leaves them.
  resultList.append(...rows.map(row => populateElement(row, { tabindex: -1 })));
}

/** Search for the input's text, and show the first page of results. */
function updateResults() {
  const query = searchInput.value.trim().toLowerCase();
  searchResults = query ? searchArtists(query) : [];
  resultsPopup.hidden = !query;
  const hint = searchResults.length || !data.isTruncated ? "" : ". This page has only the top artists.";
  getElement("found").textContent = `${searchResults.length.toLocaleString("en")} found${hint}`;
  resultList.replaceChildren();
  appendResultPage();
}

/** Close the results, scroll to the artist's link, expanding its list if needed, and open its panel. */
function openResult(artist) {
  const link = linksByArtist.get(artist) ?? document.querySelector(`#changes [data-artist="${artist.id}"]`);
  searchInput.focus({ preventScroll: true });
  resultsPopup.hidden = true;
  // The selection comes first, so that the previous history entry keeps the scroll position for Back.
  selectArtist(artist);
  if (link?.closest(".later")) link.closest(".list").classList.add("open");
  if (link) scrollBy(0, link.getBoundingClientRect().top - innerHeight / 3);
}

/** Load more results when the list is scrolled to within one screen of its end. */
function handleResultScroll() {
  if (resultList.scrollTop + 2 * resultList.clientHeight > resultList.scrollHeight) appendResultPage();
}

/** Open the clicked result. */
function handleResultClick(event) {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  event.stopPropagation();
  openResult(artists[link.dataset.artist]);
}

/** Open the first result on Enter, and move between the input and the results on the arrow keys. */
function handleSearchKeyDown(event) {
  const { key, target } = event;
  const isInInput = target === searchInput;
  if (key === "Enter" && isInInput && searchResults.length) {
    openResult(searchResults[0]);
  } else if (key === "ArrowDown" && isInInput) {
    updateResults();
    resultList.firstChild?.focus();
  } else if (key === "ArrowDown") {
    target.nextSibling?.focus();
  } else if (key === "ArrowUp" && !isInInput) {
    (target.previousSibling ?? searchInput).focus();
  } else {
    if (key === "Tab") {
      searchInput.focus({ preventScroll: true });
      resultsPopup.hidden = true;
    }
    return;
  }
  // Firefox would otherwise deliver the same Enter to the newly focused element.
  event.preventDefault();
}

/** Focus the search box on "/". On Escape, close the results, or else the panel. */
function handleShortcut(event) {
  if (event.key === "/" && event.target !== searchInput) {
    event.preventDefault();
    searchInput.focus();
    searchInput.select();
    updateResults();
  } else if (event.key === "Escape" && !resultsPopup.hidden) {
    searchInput.focus();
    resultsPopup.hidden = true;
  } else if (event.key === "Escape" && !panel.hidden) {
    selectArtist();
  }
}

searchInput.oninput = searchInput.onclick = updateResults;
resultList.onscroll = handleResultScroll;
resultList.onclick = handleResultClick;
getElement("finder").onkeydown = handleSearchKeyDown;
addEventListener("keydown", handleShortcut);
addEventListener("pointerdown", event => {
  if (!event.target.closest("#finder")) resultsPopup.hidden = true;
});
