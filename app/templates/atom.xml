<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ site }}/api/watches/{{ watch.id }}/atom</id>
  <title>{{ watch.name }}</title>
  <subtitle>{{ watch.query }}</subtitle>
  <link href="{{ site }}{{ link('search', q=watch.query) }}"/>
  <updated>{{ (rows[0].published if rows else now).isoformat() }}</updated>
  {% for row in rows %}
  <entry>
    <id>{{ site }}/article?id={{ row.story }}</id>
    <title>{{ row.title }}</title>
    <link href="{{ row.url | web_address or site ~ link('article', id=row.id) }}"/>
    <author><name>{{ row.source }}</name></author>
    <updated>{{ row.published.isoformat() }}</updated>
    <summary>{{ row.snippet }}</summary>
    {% for heading in row.headings %}<category term="{{ heading.ui }}" label="{{ heading.name }}"/>{% endfor %}
  </entry>
  {% endfor %}
</feed>
