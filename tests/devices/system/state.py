"""What a device remembers between commands. Tests read and change the same files."""

import json


class State:
    def __init__(self, root):
        self.root = root

    @property
    def settings(self):
        return json.loads((self.root / "settings.json").read_text())

    def configure(self, **changes):
        path = self.root / "settings.json"
        draft = path.with_suffix(".new")
        draft.write_text(json.dumps({**(self.settings if path.exists() else {}), **changes}))
        draft.replace(path)

    def log(self, command):
        with (self.root / "commands.log").open("a") as file:
            print(json.dumps(command), file=file)

    def commands(self, *prefix):
        """The stand-in commands run so far that begin with these words."""
        path = self.root / "commands.log"
        lines = path.read_text().splitlines() if path.exists() else []
        return [words for words in map(json.loads, lines) if tuple(words[: len(prefix)]) == prefix]

    def app_folder(self, package):
        return self.root / "data" / "app" / package

    def files_folder(self, package):
        return self.root / "data" / "data" / package / "files"

    def packages(self):
        """Each installed package's manifest, by its name."""
        found = (self.root / "data" / "app").glob("*/manifest.json")
        return {path.parent.name: json.loads(path.read_text()) for path in found}

    def register(self, manifest):
        self.app_folder(manifest["package"]).mkdir(parents=True, exist_ok=True)
        self.files_folder(manifest["package"]).mkdir(parents=True, exist_ok=True)
        (self.app_folder(manifest["package"]) / "manifest.json").write_text(json.dumps(manifest))
