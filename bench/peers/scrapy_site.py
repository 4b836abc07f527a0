"""Scrapy, tuned: its own seen-set, lxml without selector objects, and only the middleware that the work needs."""
import json
import sys
from urllib.parse import urljoin

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse

job = json.loads(sys.argv[1])
cap = job.get("cap", float("inf"))
fields = job.get("fields")
seen = {job["start"]}
out = open(job["out"], "w", encoding="utf-8")


def texts(elements):
    return [" ".join("".join(element.itertext()).split()) for element in elements]


class Site(scrapy.Spider):
    name = "site"
    start_urls = [job["start"]]

    def parse(self, response):
        if not isinstance(response, HtmlResponse):
            return
        root = response.selector.root
        row = {"url": response.url, "title": root.findtext(".//title")}
        if fields:
            row["heading"] = "".join(texts(root.xpath(fields["heading"])[:1]))
            row["summary"] = "".join(texts(root.xpath(fields["summary"])[:1]))
            row["members"] = texts(root.xpath(fields["members"]))
        out.write(json.dumps(row) + "\n")
        for href in {href.partition("#")[0] for href in root.xpath("//a/@href", smart_strings=False)}:
            url = urljoin(response.url, href)
            if url not in seen and url.startswith(job["origin"] + "/") and len(seen) < cap:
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
