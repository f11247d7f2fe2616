"""HTTP clients for Last.fm, ListenBrainz and MusicBrainz. They do not access the store.

Every request goes through `http.HttpClient.get_json`, which is built from:

- `retry`: retries transient failures with exponential backoff.
- `rate_limit`: delays each attempt to stay within the service's rate limits.
- `transport`: sends one GET request, with a timeout and a size limit.
"""
