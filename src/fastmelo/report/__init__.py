"""Results as people read them."""

SIGNATURE = "<!-- Written by fastmelo -->"  # heads pages and Markdown, which a rerun may replace
