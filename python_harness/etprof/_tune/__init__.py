"""Making a model faster from its export, and finding the layers that quantisation harms."""
