def prepare(request):
    """The page's script makes its own model."""
