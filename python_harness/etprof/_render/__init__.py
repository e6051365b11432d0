"""Reports: each format is one module over the same analysis."""
