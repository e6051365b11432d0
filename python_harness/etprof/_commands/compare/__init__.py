"""`etprof compare`: the page and JSON of a comparison."""
