import sys
from importlib import import_module
from pathlib import Path

from devices.system.state import State

root, name, *arguments = sys.argv[1:]
state = State(Path(root))
state.log([name, *arguments])
module = import_module(f"devices.system.{name if name in ('am', 'content', 'pm') else 'small'}")
sys.exit(getattr(module, name.replace("-", "_"))(state, *arguments))
