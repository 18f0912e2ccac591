"""How Streamlit looks and behaves."""

from pathlib import Path
from typing import Any

ASSETS = Path(__file__).parent / "assets"
# Okabe and Ito's colours, which colour-blind readers can tell apart. Lines differ in their markers too.
COLOURS = ["#1f83bd", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#8a97a3"]
MARKERS = ["circle", "square", "diamond", "triangle-up", "x", "star"]
GREY = "#8a97a3"
LARGEST_UPLOAD_MB = 1000

STREAMLIT_OPTIONS: dict[str, Any] = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "server.headless": True,
    "server.fileWatcherType": "none",
    "server.maxUploadSize": LARGEST_UPLOAD_MB,
    "runner.postScriptGC": False,  # a full collection after every click would hold up everyone else's
    "logger.level": "warning",
    "theme.baseRadius": "0.4rem",
    "theme.headingFontSizes": ["1.9rem", "1.3rem", "1.1rem"],
    "theme.headingFontWeights": [700, 600, 600],
    "theme.paddingTop": "1rem",
    "theme.chartCategoricalColors": COLOURS,
    "theme.light.primaryColor": "#0b6e99",
    "theme.light.linkColor": "#0b6e99",
    "theme.light.textColor": "#1d2933",
    "theme.light.secondaryBackgroundColor": "#f0f4f7",
    "theme.dark.primaryColor": "#2489bd",
    "theme.dark.linkColor": "#6cc3ea",
    "theme.dark.backgroundColor": "#10171d",
    "theme.dark.secondaryBackgroundColor": "#1c2730",
}
