"""Draw the manual's picture of the page again: python -m tools.screenshot"""

from tests.page import racks
from tests.support import browser
from tests.support.processes import PROJECT_ROOT
from tests.support.service import deployed


def main():
    with deployed() as service, browser.chromium() as driver:
        racks.build(service, racks=1, failing=[(1, 3), (1, 18)])
        page = browser.Page(driver)
        page.open(service.url, node=racks.TRUNKED)
        page.sees(".subports li")
        driver.save_screenshot(PROJECT_ROOT / "doc" / "source" / "images" / "page.png")


if __name__ == "__main__":
    main()
