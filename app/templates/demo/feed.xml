<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0">
  <channel>
    <title>{{ name }}</title>
    <link>{{ site }}</link>
    <description>Invented news for trying newsmesh. None of it happened.</description>
    {% for report in reports %}
    <item>
      <title>{{ report.title }}</title>
      <link>{{ site }}/news/{{ loop.index0 }}</link>
      <description>{{ report.paragraphs[0] }}</description>
      <pubDate>{{ feed_date(report.published) }}</pubDate>
    </item>
    {% endfor %}
  </channel>
</rss>
