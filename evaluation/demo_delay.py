"""How long a running demo takes from a move of the slider to the new sound, in Chromium."""

import argparse
import shutil
import statistics
import time
from pathlib import Path

from playwright.sync_api import expect, sync_playwright


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--address", default="http://127.0.0.1:7860")
    options = parser.parse_args()

    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(options.address)
        page.locator("#upload input[type=file]").set_input_files(options.clip)
        expect(page.locator("#result")).to_contain_text("Level reached")
        sounds, wholes = [], []
        for level in ("1", "7", "2", "5", "3", "6.5", "1.5"):
            start = time.perf_counter()
            with page.expect_request_finished(lambda request: "/convert" in request.url):
                page.locator("#level input[type=range]").fill(level)
            sounds.append(time.perf_counter() - start)
            page.get_by_text(f"for {level}. Level reached").wait_for()
            wholes.append(time.perf_counter() - start)
    for name, times in (("the sound", sounds), ("its picture and level too", wholes)):
        print(f"{name}: {statistics.median(times):.2f} s at the median, {max(times):.2f} s at most")


if __name__ == "__main__":
    main()
