"""A rival: fetches the index pages that are named, side by side, and does nothing with them."""

import sys
from concurrent.futures import ThreadPoolExecutor

import requests

ACCEPT = {"Accept": "application/vnd.pypi.simple.v1+json, text/html;q=0.1"}

with requests.Session() as session, ThreadPoolExecutor(8) as threads:
    for reply in threads.map(lambda url: session.get(url, headers=ACCEPT), sys.argv[1:]):
        reply.raise_for_status()
