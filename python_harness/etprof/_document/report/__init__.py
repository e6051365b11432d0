"""A report, composed of blocks: `text` for a terminal and Markdown, and `page`."""
