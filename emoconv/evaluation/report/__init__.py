"""The report folder: `scores.csv`, `summary.json` and `report.html`."""
