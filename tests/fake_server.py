"""A fake Last.fm, ListenBrainz and MusicBrainz server on loopback, for integration tests."""

import json
import re
import threading
import uuid
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

API_KEY = "feedfacefeedfacefeedfacefeedface"
OFFLINE = 503, {"error": 11, "message": "Service offline"}
UNKNOWN = 200, {"error": 6, "message": "Not found"}
MAX_PAGE_SIZE = 100
# The parameter that each <package>.getTopArtists method requires.
REQUIRED_PARAMETERS = {"chart": None, "user": "user", "tag": "tag", "geo": "country"}


def make_mbid(name):
    """Return a deterministic MusicBrainz ID for `name`."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def parse_search_phrases(query):
    """Return the phrases of a MusicBrainz search `query`, which must be the same for all three fields."""
    phrases = re.fullmatch(r"artist:\((.*)\) OR alias:\(\1\) OR sortname:\(\1\)", query)[1]
    return [re.sub(r"\\(.)", r"\1", phrase) for phrase in re.findall(r'"((?:[^"\\]|\\.)*)"', phrases)]


def _tokenize_name(name):
    return " " + " ".join(re.findall(r"\w+", name.casefold())) + " "


class FakeServer(ThreadingHTTPServer):
    """Serves all three APIs from a tag table. Users, tags and countries starting with "no" do not exist.

    Attributes:
        table: Tag weights by artist name.
        chart: The artist names that every top-artists endpoint returns.
        plays: Play counts by artist name; the default is 1.
        scrobbles: The Unix time and the artist of each play of every Last.fm user.
        aliases: MusicBrainz's aliases by artist name.
        corrections: Last.fm's autocorrections, from the requested name to the corrected name.
        requests: The query parameters, `path` and `headers` of each request received.
        inject_fault: Called with each request. Returns None for the normal response, a tuple
            `(status, body[, headers])`, or a function that writes to the request handler.
        settings: The environment variables that point the program at this server.
    """

    def __init__(self, table):
        super().__init__(("127.0.0.1", 0), Handler)
        self.table = table
        self.chart = list(table)
        self.plays = {}
        self.scrobbles = []
        self.aliases = {}
        self.corrections = {}
        self.requests = []
        self.inject_fault = lambda query: None
        origin = f"http://127.0.0.1:{self.server_port}"
        self.settings = {
            "LASTFM_API_URL": f"{origin}/",
            "LISTENBRAINZ_API_URL": f"{origin}/listens/",
            "MUSICBRAINZ_API_URL": f"{origin}/music",
            "LASTFM_API_KEY": API_KEY,
            "LASTFM_RATE": "100000",
            "MUSICBRAINZ_RATE": "100000",
            "LASTFM_RETRY_WAIT": "0",
            "NO_PROXY": "127.0.0.1",
        }
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_close(self):
        """Stop the serving thread and close the socket."""
        self.shutdown()
        super().server_close()

    def pop_requested_artists(self):
        """Return the artist names in the logged Last.fm requests, and clear the request log."""
        requests, self.requests = self.requests, []
        return [query["artist"] for query in requests if "artist" in query]

    def pop_searched_names(self):
        """Return the phrases of the logged MusicBrainz searches, and clear the request log."""
        requests, self.requests = self.requests, []
        return [name for query in requests if "query" in query for name in parse_search_phrases(query["query"])]

    def build_response(self, query):
        """Return the normal `(status, body)` for `query`."""
        match [unquote(part) for part in query["path"].strip("/").split("/")]:
            case ["listens", "stats", "user", name, "artists"] if name.startswith("no"):
                return 404, {"code": 404, "error": "No such user"}
            case ["listens", "stats", *_, "artists"]:
                items = [
                    {
                        "artist_name": name,
                        "artist_mbid": make_mbid(name),
                        "listen_count": self.plays.get(name, 1),
                    }
                    for name in self.chart[: int(query["count"])]
                ]
                return 200, {"payload": {"artists": items}}
            case ["listens", "metadata", "artist"]:
                mbids = set(query["artist_mbids"].split(","))
                return 200, [
                    {
                        "artist_mbid": make_mbid(name),
                        "name": name,
                        "tag": {"artist": self._build_tag_counts(name, "tag")},
                    }
                    for name in sorted(self.table, reverse=True)
                    if make_mbid(name) in mbids
                ]
            case ["music", "artist"]:
                hits = self._search_artists(parse_search_phrases(query["query"]))
                offset = int(query["offset"])
                page = hits[offset:][: min(int(query["limit"]), MAX_PAGE_SIZE)]
                return 200, {"count": len(hits), "offset": offset, "artists": page}
        return self._build_lastfm_response(query)

    def _search_artists(self, phrases):
        """Return each artist with a name or alias that contains a phrase, after a partial match for each phrase."""
        partial_matches = [
            {"id": make_mbid(f"{phrase} Revival"), "name": f"{phrase} Revival", "tags": [{"name": "polka", "count": 9}]}
            for phrase in phrases
        ]
        terms = list(map(_tokenize_name, phrases))
        return partial_matches + [
            {
                "id": make_mbid(name),
                "name": name,
                "aliases": [{"name": alias} for alias in self.aliases.get(name, [])],
                "tags": self._build_tag_counts(name, "name"),
            }
            for name in self.table
            for text in ["|".join(map(_tokenize_name, [name, *self.aliases.get(name, [])]))]
            if any(term in text for term in terms)
        ]

    def _build_tag_counts(self, name, key):
        return [{key: tag, "count": count} for tag, count in self.table[name].items()]

    def _build_lastfm_response(self, query):
        if query["method"] == "artist.getTopTags":
            name = query["artist"]
            name = self.corrections.get(name, name) if query["autocorrect"] == "1" else name
            if name not in self.table:
                return UNKNOWN
            return 200, {"toptags": {"tag": self._build_tag_counts(name, "name"), "@attr": {"artist": name}}}
        if query["method"] == "chart.getTopTags":
            names = ["rock", "pop", "jazz", *(f"tag {number}" for number in range(150))]
            return 200, {"tags": {"tag": [{"name": name} for name in names]}}
        if query["method"] == "user.getInfo":
            registered = {"unixtime": str(min(self.scrobbles, default=[0])[0])}
            return UNKNOWN if query["user"].startswith("no") else (200, {"user": {"registered": registered}})
        if query["method"] == "user.getWeeklyArtistChart":
            names = (name for time, name in self.scrobbles if int(query["from"]) <= time < int(query["to"]))
            items = [{"name": name, "playcount": str(plays)} for name, plays in Counter(names).most_common(1000)]
            return 200, {"weeklyartistchart": {"artist": items}}
        parameter = REQUIRED_PARAMETERS[query["method"].removesuffix(".getTopArtists")]
        is_unknown = parameter and query[parameter].startswith("no")
        if is_unknown and parameter != "tag":
            return UNKNOWN
        listed = [] if is_unknown else self.chart
        page_size, page = int(query["limit"]), int(query["page"])
        items = [
            {"name": name, "playcount": str(self.plays.get(name, 1))}
            for name in listed[page_size * (page - 1) :][:page_size]
        ]
        root = "topartists" if parameter else "artists"
        return 200, {root: {"artist": items, "@attr": {"total": str(len(listed))}}}


class Handler(BaseHTTPRequestHandler):
    """Request handler for `FakeServer` that ignores client disconnects."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1  # Buffer writes, so that the headers and the body are sent together.

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def finish(self):
        with suppress(ConnectionError):
            super().finish()

    def do_GET(self):
        """Log the request, and send the injected fault or the normal response."""
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query)) | {"path": url.path, "headers": dict(self.headers)}
        self.server.requests.append(query)
        response = self.server.inject_fault(query) or self.server.build_response(query)
        if callable(response):
            self.close_connection = True
            return response(self)
        status, body, *headers = response
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response_only(status)
        for name, value in dict(*headers, **{"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)
