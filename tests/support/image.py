"""What the Dockerfile makes, as folders on this machine."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support.tools import ROOT, require

DOCKERFILE = (ROOT / "Dockerfile").read_text()
UV = Path(sys.executable).with_name("uv")
USER_ID = int(re.search(r"^USER (\d+)", DOCKERFILE, re.MULTILINE)[1])


@dataclass(frozen=True)
class Image:
    folders: dict[str, Path]  # by their place in the image
    path: str
    variables: dict[str, str]
    user: int | None = None  # None is whoever runs the tests

    @property
    def environment(self):
        declared = dict(re.findall(r"^ENV (\w+)=([^$\s]+)$", DOCKERFILE.rpartition("\nFROM ")[2], re.MULTILINE))
        return declared | {"PATH": self.path}


def checkout_image():
    """The checkout's own environment, which costs nothing to build."""
    from codesearch.encoder import EncoderSettings, cache

    settings = EncoderSettings()
    models = cache.prepare(settings.model, settings.model_cache).parent
    require("nats-server")
    return Image({"/opt/models": models}, f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", {})


def built_image(folder):
    """The wheel, its locked dependencies and the model. Under root, they are for the Dockerfile's user."""
    user = USER_ID if os.geteuid() == 0 else None
    program, models, bytecode = folder / "codesearch", folder / "models", folder / "bytecode"
    wheel = build_wheel(folder)
    subprocess.run([UV, "venv", "--quiet", "--python", _python_for(user), program], check=True)
    install = [UV, "pip", "install", "--quiet", "--python", program, "--constraint", ROOT / "requirements.lock", wheel]
    subprocess.run(install, check=True)
    shutil.copy(require("nats-server"), program / "bin")
    # Compiling only what gets imported is much quicker than compiling every dependency.
    variables = {"PYTHONPYCACHEPREFIX": str(bytecode), "PYTHONDONTWRITEBYTECODE": ""}
    prepare = [program / "bin" / "python", ROOT / "scripts" / "prepare_model.py"]
    subprocess.run(prepare, env=os.environ | variables | {"CODESEARCH_MODEL_CACHE": str(models)}, check=True)
    hand_over(bytecode, user)
    return Image({"/opt/models": models}, f"{program / 'bin'}:/usr/local/bin:/usr/bin:/bin", variables, user)


def build_wheel(folder):
    """From the files that .dockerignore lets through, and no others."""
    source = folder / "source"
    source.mkdir(parents=True)
    for name in re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (source / name).parent.mkdir(exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, source / name)
    subprocess.run([UV, "build", "--quiet", "--wheel", "--python", sys.executable], cwd=source, check=True)
    (wheel,) = source.glob("dist/*.whl")
    return wheel


def hand_over(folder, user):
    for path in (folder, *folder.rglob("*")) if user else ():
        os.chown(path, user, user)


def _python_for(user):
    """Root's own Python is often in a home folder that others cannot enter."""
    own = Path(sys.executable).resolve()
    is_public = all(parent.stat().st_mode & 0o001 for parent in own.parents)
    return own if user is None or is_public else "/usr/bin/python3"
