import os

from support.tools import TOOLS_BIN

os.environ["PATH"] = f"{TOOLS_BIN}{os.pathsep}{os.environ['PATH']}"
