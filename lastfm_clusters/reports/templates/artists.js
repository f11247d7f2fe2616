// The report's artists: their records, links and nearest neighbors.

// data.artists is columnar, and an artist's id is its row index. Clustered artists come first, in the
// row order of data.points.
const artists = data.artists.name.map((_, id) => {
  const fields = Object.entries(data.artists).map(([field, column]) => [field, column[id]]);
  return { id, ...Object.fromEntries(fields) };
});
const artistsByName = new Map(artists.map(artist => [artist.name, artist]));
for (const cluster of data.clusters) {
  for (const genre of cluster.genres) {
    // A group that gathers small genres gives each artist's own.
    genre.artists.forEach((id, index) => Object.assign(artists[id], { cluster, genre: genre.artistGenres?.[index] ?? genre.name }));
  }
}
const clusteredArtists = artists.filter(artist => artist.cluster);
const serviceName = data.service === "musicbrainz" ? "MusicBrainz" : "Last.fm";
// Decoded from data.points on first use.
let featureMatrix;

/** Return the URL fragment that opens the artist's panel. */
const getArtistHash = artist => `#artist=${encodeURIComponent(artist.name)}`;

/** Return text in an element that isolates its writing direction from the surrounding text. */
const createIsolatedText = text => createElement("bdi", {}, text);

/** Return the artist's run on a service's list, or {} if it has none. Only an artist who is gone has lastSeen. */
function getChartRun({ id, reason }) {
  const { dates, rows, lastRanks } = data.runs;
  if (!rows[id]) return {};
  const [firstIndex, lastIndex, peak, snapshotCount] = rows[id];
  const lastAppearance = lastRanks[id] ? `#${lastRanks[id]} on ${dates[lastIndex]}` : dates[lastIndex];
  return { firstSeen: dates[firstIndex], peak, snapshotCount, lastSeen: reason === "left" && lastAppearance };
}

/** Return the name of the artist's cluster, or whether it is left out or gone from the source. */
function describeMembership(artist) {
  if (artist.cluster) return artist.cluster.name;
  if (artist.reason !== "left") return "left out";
  const { lastSeen } = getChartRun(artist);
  return lastSeen ? `gone; last seen ${lastSeen}` : "gone";
}

/** Return the URL of the artist's page on the service that supplied the tags. */
function getServiceUrl({ name, mbid }) {
  if (data.service === "musicbrainz") {
    const path = mbid ? `artist/${mbid}` : `search?type=artist&query=${encodeURIComponent(name)}`;
    return `https://musicbrainz.org/${path}`;
  }
  // Last.fm's website URL-decodes a name twice.
  const path = encodeURIComponent(name.replaceAll("+", "%2B")).replaceAll("%20", "+");
  return `https://www.last.fm/music/${path}`;
}

/** Return a link that opens the panel on a click, and the service's page in a new tab or from a PDF. */
function createArtistLink(artist) {
  const attributes = { href: getServiceUrl(artist), "data-artist": artist.id };
  return createElement("a", attributes, createIsolatedText(artist.name));
}

/** Return a row with the artist's name and cluster, for search results and lists of neighbors. */
function createArtistRow(artist) {
  const attributes = { class: "choice", href: getArtistHash(artist), "data-artist": artist.id };
  const membership = createElement("bdi", { class: "faint" }, describeMembership(artist));
  return createElement("a", attributes, createIsolatedText(artist.name), membership);
}

/** Return the sparse feature matrix. Each array in data.points is [typed array class, base64 bytes]. */
function decodeFeatureMatrix() {
  const matrix = {};
  for (const [name, [arrayClass, base64]] of Object.entries(data.points)) {
    const bytes = Uint8Array.from(atob(base64), character => character.charCodeAt(0));
    matrix[name] = new window[arrayClass](bytes.buffer);
  }
  return matrix;
}

/** Return each row's squared distance to queryRow, minus a constant: queryRow's squared norm. */
function computeRelativeDistances({ lengths, columns, values, offsets }, queryRow) {
  const queryStart = sumBy(lengths.subarray(0, queryRow), length => length);
  const queryValues = new Map();
  for (let entry = queryStart; entry < queryStart + lengths[queryRow]; entry++) {
    queryValues.set(columns[entry], values[entry]);
  }
  let rowStart = 0;
  return Array.from(lengths, (length, row) => {
    let distance = -((offsets[row] - offsets[queryRow]) ** 2);
    for (let entry = rowStart; entry < rowStart + length; entry++) {
      distance += values[entry] * (values[entry] - 2 * (queryValues.get(columns[entry]) ?? 0));
    }
    rowStart += length;
    return distance;
  });
}

/** Return the count clustered artists that are nearest to artist, nearest first. */
function findNearestArtists(artist, count) {
  featureMatrix ??= decodeFeatureMatrix();
  const distances = computeRelativeDistances(featureMatrix, artist.id);
  return clusteredArtists
    .filter(other => other !== artist)
    .sort((a, b) => distances[a.id] - distances[b.id])
    .slice(0, count);
}
