"""`etprof layer-errors`: the layers in which a quantised model loses its accuracy."""
