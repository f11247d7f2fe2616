// The page's header: the headline, the totals, and a strip with the clusters' shares. The image reuses its texts.

// This share of the plays at each end is outside the headline's span, so that a stray play does not extend it.
const OUTLIER_SHARE = 0.001;

/** Return the years of the dated plays, such as "2017–2026", or "" if there are none. */
function getYearSpan() {
  const outlierCount = OUTLIER_SHARE * sumBy(data.monthlyPlays, ([, plays]) => plays);
  const years = [data.monthlyPlays, data.monthlyPlays.toReversed()].map(months => {
    let playCount = 0;
    return months.find(([, plays]) => (playCount += plays) > outlierCount)?.[0].slice(0, 4);
  });
  return [...new Set(years)].join("–");
}

/** Return text with each YYYY-MM written out, as in "March 2024". Full dates stay as they are. */
function formatMonths(text) {
  const options = { month: "long", year: "numeric", timeZone: "UTC" };
  return text.replace(/\d{4}-\d\d(?!-)/g, month => new Date(month).toLocaleDateString("en", options));
}

/** Return the headline and the line above it. Without a custom title, a dated history's headline is its time span. */
function getHeadings() {
  const title = document.querySelector("h1").textContent;
  const period = formatMonths(data.period ?? "");
  if (data.hasCustomTitle) return { headline: title, overline: title.includes(period) ? "" : period };
  const timeSpan = data.isPeriodReport ? period : getYearSpan();
  return timeSpan ? { headline: `${timeSpan} in music`, overline: title } : { headline: title, overline: "" };
}

/** Return the totals as [prefix, number, noun], such as ["up to ", "1,200", " artists"]. */
function getTotals() {
  const discoveries = data.discoveryCount ? [`${data.discoveryCount.toLocaleString("en")} discovered`] : [];
  return [...data.totals, ...discoveries].map(phrase => phrase.split(/([\d,]+)/));
}

const headings = getHeadings();

/** Render the header. */
function renderHeader() {
  document.querySelector("h1").textContent = headings.headline;
  getElement("overline").textContent = headings.overline;
  getElement("notes").textContent = data.notes.join(" ");
  const createTotal = ([prefix, number, noun]) => [createElement("span", {}, prefix, createElement("b", {}, number), noun), " "];
  populateElement(getElement("totals"), {}, getTotals().map(createTotal));
  for (const { share, color } of [...data.clusters, data.leftOut].filter(row => row.share > 0)) {
    const segment = createElement("span", { style: `flex: ${100 * share}` });
    if (color) segment.style.setProperty("--cluster-color", color);
    getElement("spectrum").append(segment);
  }
}

renderHeader();
