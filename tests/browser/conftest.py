import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import EXAMPLE, said, write

expect.set_options(timeout=120_000)  # how long to wait on a busy machine, not a test of speed


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
        microphone = write(tmp_path_factory.mktemp("microphone") / "talk.wav", said(EXAMPLE))
        flags.append(f"--use-file-for-fake-audio-capture={microphone}")
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture(scope="package")
def serving():
    @contextmanager
    def serve(*arguments, **environment):
        """Gives the server's address and its process."""
        command = [sys.executable, *map(str, arguments), "--port", "0"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | environment
        ) as process:
            try:
                address = process.stdout.readline().strip()
                assert address.startswith("http://127.0.0.1:")
                yield address, process
            finally:
                process.terminate()

    return serve
