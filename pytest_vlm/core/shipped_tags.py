"""The tags of the shipped benchmark. Every test suite loads this file, to register the markers."""

FAMILIES = (
    "ocr",
    "documents",
    "tables",
    "charts",
    "counting",
    "spatial",
    "comparison",
    "boxes",
    "receipts",
    "video",
    "robustness",
)
TAGS = (
    *FAMILIES,
    *("bar", "line"),
    *("video_order", "video_motion", "video_counting"),
    *("small", "faint", "cluttered", "occluded"),
    *("easy", "medium", "hard"),
    "demo",
)
