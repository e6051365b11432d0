from commands.tune.tuning import script_times
from support.tools import torch_python

_TINY_CLASSIFIER = """import torch
torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(192, 10))
pictures = torch.randn(8, 1, 3, 8, 8).cumsum(-1).unbind()
"""


def prepare(request):
    script_times(request.getfixturevalue("monkeypatch"))
    return {"import torch\n": _TINY_CLASSIFIER, "~/envs/torch": torch_python()}
