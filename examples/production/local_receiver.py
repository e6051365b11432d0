"""A stand-in for a storage bucket behind signed URLs, which is out of service at first."""

import re

from local_server import LocalServer, Reply


class LocalReceiver(LocalServer):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.is_down = folder, True
        folder.mkdir(parents=True, exist_ok=True)

    def handle(self, request):
        signed = re.fullmatch(r"/([0-9a-f]{32}\.etdump\.gz)\?signature=example", request.path)
        if request.method != "PUT" or not signed:
            return Reply(403)
        if self.is_down:
            return Reply(503)
        (self.folder / signed[1]).write_bytes(request.body)
        return Reply(200)

    def traces(self):
        with self.lock:
            return sorted(self.folder.iterdir())
