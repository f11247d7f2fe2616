<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<generator>lastfm-clusters</generator>
<id>{{ id }}</id>
<title>{{ title }}</title>
<updated>{{ entries[0].updated }}</updated>
<author><name>lastfm-clusters</name></author>
<rights>{{ rights }}</rights>
<link href="report.html"/>
{% for entry in entries %}
<entry>
<id>{{ entry.id }}</id>
<title>{{ entry.title }}</title>
<updated>{{ entry.updated }}</updated>
<link href="report.html"/>
<summary type="html">{{ entry.summary }}</summary>
</entry>
{% endfor %}
</feed>
