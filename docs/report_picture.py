"""Remake report.png, the top of the demo's report: python docs/report_picture.py"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import chessdask as cd

WIDTH = 1000
COLOURS = 128  # a palette keeps the file small


def screenshot_of_findings(html: str) -> bytes:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("chromium-browser"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 100})
        page.set_content(html)
        height = page.evaluate("document.querySelector('#findings ul').getBoundingClientRect().bottom")
        return page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        picture = Image.open(io.BytesIO(screenshot_of_findings(cd.demo(folder).html())))
    picture.convert("RGB").quantize(COLOURS, Image.Quantize.MAXCOVERAGE).save(
        Path(__file__).with_name("report.png"), optimize=True
    )
