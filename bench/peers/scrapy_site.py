"""Scrapy, tuned: its own seen-set, lxml without selector objects, and only the middleware that the work needs."""
import json
import sys
from urllib.parse import urljoin

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse

job = json.loads(sys.argv[1])
cap = job.get("cap", float("inf"))
fields = job.get("fields", {})
only = job.get("only", "")
seen = {job["start"]}
out = open(job["out"], "w", encoding="utf-8")


def texts(nodes):
    return [" ".join((node if isinstance(node, str) else "".join(node.itertext())).split()) for node in nodes]


class Site(scrapy.Spider):
    name = "site"
    start_urls = [job["start"]]

    def parse(self, response):
        if not isinstance(response, HtmlResponse):
            return
        root = response.selector.root
        row = {"url": response.url, "title": root.findtext(".//title")}
        for name, xpath in fields.items():
            found = root.xpath(xpath, smart_strings=False)
            row[name] = texts(found) if name == "members" else "".join(texts(found[:1]))
        out.write(json.dumps(row) + "\n")
        for href in {href.partition("#")[0] for href in root.xpath("//a/@href", smart_strings=False)}:
            try:
                url = urljoin(response.url, href)
            except ValueError:
                continue
            if url not in seen and url.startswith(job["origin"] + "/") and url.endswith(only) and len(seen) < cap:
                seen.add(url)
                yield scrapy.Request(url, dont_filter=True)


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": job["concurrency"],
        "CONCURRENT_REQUESTS_PER_DOMAIN": job["concurrency"],
        "DOWNLOAD_DELAY": 0,
        "LOG_LEVEL": "ERROR",
        # The telnet console and other extensions would listen on ports or keep statistics.
        "EXTENSIONS_BASE": {},
        "TELNETCONSOLE_ENABLED": False,
        "COOKIES_ENABLED": False,
        "HTTPPROXY_ENABLED": False,
        "METAREFRESH_ENABLED": False,
        "REDIRECT_ENABLED": False,
        "REFERER_ENABLED": False,
        "ROBOTSTXT_OBEY": False,
        "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    }
)
process.crawl(Site)
process.start()
out.close()
