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

/** Return the index of the best criterion that the artist meets, or -1 if it does not match. */
function getMatchPriority(artist, query) {
  const { key, joined } = getSearchForms(query);
  const name = getSearchForms(artist.name);
  const isEqual = forms => forms.key === key || forms.joined === joined;
  const startsAtWord = ({ words }) => words.some((_, index) => words.slice(index).join("").startsWith(joined));
  const genre = artist.genre && getSearchForms(artist.genre);
  const criteria = [
    () => artist.name.toLowerCase() === query,
    () => isEqual(name),
    () => genre && isEqual(genre),
    () => name.joined.startsWith(joined) || name.key.startsWith(key),
    () => startsAtWord(name),
    () => artist.tags?.some(index => isEqual(getSearchForms(data.tagNames[index]))),
    () => genre?.key.endsWith(key),
    () => artist.name.toLowerCase().includes(query) || (key.length >= MIN_INFIX_LENGTH && name.key.includes(key)),
  ];
  return criteria.findIndex(criterion => criterion());
}

/** Return the artists that match the lowercase query, ordered by match priority and then by rank. */
function searchArtists(query) {
  return artists
    .map(artist => ({ artist, priority: getMatchPriority(artist, query) }))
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
  if (link?.closest(".later")) link.closest(".list").classList.add("open");
  searchInput.focus({ preventScroll: true });
  resultsPopup.hidden = true;
  if (link) scrollBy(0, link.getBoundingClientRect().top - innerHeight / 3);
  selectArtist(artist);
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
