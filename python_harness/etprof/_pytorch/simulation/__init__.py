"""What rounding does to a model's outputs, worked out in eager PyTorch, layer by layer.

A delegate shows nothing of what happens inside it, but the graph that it was made from does.
"""
