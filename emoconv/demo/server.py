"""Starting the demo, safely whatever the environment asks of Gradio."""

import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from emoconv.converters.base import Converter
from emoconv.converters.loading import converter_names, load_converter
from emoconv.corpora.converted import system_names
from emoconv.recognition.loading import load_recognizer
from emoconv.util.serving import LOOPBACK, listen, local_only

_SWEEP_SECONDS = 60


def serve_demo(own_models: Sequence[str], host: str, port: int, device: str, judge: str) -> None:
    """Runs until it is interrupted, and leaves no audio behind."""
    with listen(host, port) as claimed:
        port = claimed.getsockname()[1]
        converters = _converters(own_models, device)
    with tempfile.TemporaryDirectory(prefix="emoconv-demo-") as name:
        folder = Path(name).resolve()
        # Gradio reads these as it is imported. It serves its folder, so that must be ours alone.
        os.environ.update(GRADIO_TEMP_DIR=str(folder), GRADIO_ANALYTICS_ENABLED="False")
        os.environ.pop("GRADIO_ALLOWED_PATHS", None)
        import gradio as gr

        from emoconv.demo.page import CSS, LARGEST_MEGABYTES, build_page
        from emoconv.demo.visits import Visits

        visits = Visits(folder, converters)
        page = build_page(visits, list(converters), lambda: load_recognizer(judge, device))
        # Gradio calls its own server as it starts, which a proxy could not reach.
        bypassed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        os.environ["no_proxy"] = ",".join(filter(None, [bypassed, host, "localhost", LOOPBACK]))
        page.launch(
            server_name=host,
            server_port=port,
            share=False,
            ssr_mode=False,
            mcp_server=False,
            enable_monitoring=False,
            run_history=False,
            footer_links=[],
            max_file_size=f"{LARGEST_MEGABYTES}mb",
            app_kwargs={"middleware": local_only(host)},
            theme=gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"]),
            css=CSS,
            quiet=True,
            prevent_thread_lock=True,
        )
        print(f"http://{host}:{port}", flush=True)
        try:
            while True:
                time.sleep(_SWEEP_SECONDS)
                visits.sweep()
        except KeyboardInterrupt:
            page.close(verbose=False)


def _converters(own_models: Sequence[str], device: str) -> dict[str, Converter[Any]]:
    """By the name that the page shows; the user's own come first."""
    given = list(dict.fromkeys([*own_models, *converter_names()]))
    return {
        name: load_converter(each, device)
        for name, each in zip(system_names(given), given, strict=True)
    }
