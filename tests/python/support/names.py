"""File names that a careless shell command would split, expand or mangle."""

AWKWARD_NAMES = (
    "two words",
    'it\'s "quoted"',
    "$(touch expanded) `touch expanded` $HOME",
    "modèle-模型",
    "-rf, a;b&c|d*\\n%s",
)
