"""Set ClipQuiz up in .venv, then run it.

python launch.py serve my_videos/    any `clipquiz` command
python launch.py test                the tests; further arguments go to pytest
"""

import hashlib
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
TORCH_BUILDS = "https://download.pytorch.org/whl/"


def torch_build(system: str, cuda: float, capability: float) -> str:
    """Name the PyTorch build for a driver's CUDA version and a card's compute capability.

    Both are 0 without an NVIDIA GPU. An empty name means PyPI's build, which uses CUDA 13 on Linux,
    the Apple GPU on macOS, and no GPU on Windows.
    """
    if cuda >= 13 and capability >= 7.5:
        return "cu130" if system == "Windows" else ""
    if cuda >= 12.8 and capability >= 10:
        return "cu128"
    if cuda >= 12:
        return "cu126"
    return "cpu" if system == "Linux" else ""


def nvidia_gpu() -> tuple[float, float]:
    def number(pattern: str, *arguments: str) -> float:
        output = subprocess.run(["nvidia-smi", *arguments], capture_output=True).stdout
        found = re.search(pattern.encode(), output)
        return float(found[1]) if found else 0

    if not shutil.which("nvidia-smi"):
        return 0, 0
    return (
        number(r"CUDA[\w ]*Version\s*:\s*(\d+\.\d+)"),
        number(r"(\d+\.\d+)", "--query-gpu=compute_cap", "--format=csv,noheader"),
    )


def pip_install(*arguments: str) -> bool:
    # Standard output belongs to the command that follows, which may print JSON.
    command = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check", *arguments]
    return subprocess.run(command, stdout=sys.stderr).returncode == 0


def reachable(address: str) -> bool:
    import urllib.request  # slow, and needed only while installing

    try:
        with urllib.request.urlopen(address, timeout=20):
            return True
    except OSError:
        return False


def install_torch() -> None:
    chosen = os.environ.get("CLIPQUIZ_TORCH_BUILD")
    build = chosen or torch_build(platform.system(), *nvidia_gpu())
    requirements = (ROOT / "requirements.txt").read_text(encoding="utf-8")
    packages = re.findall(r"^torch\S*", requirements, re.MULTILINE)
    if not build:
        return
    # Asked first: with the index down, pip would mix in whatever other builds it is set to see.
    if not reachable(f"{TORCH_BUILDS}{build}/"):
        if chosen:
            sys.exit(f"{TORCH_BUILDS}{build}/ does not answer.")
        print(f"PyTorch's {build} build is out of reach. Using PyPI's instead.", file=sys.stderr)
    elif not pip_install("--index-url", TORCH_BUILDS + build, *packages):
        if chosen:
            sys.exit(f"PyTorch's {build} build could not be installed; the reason is above.")
        print(f"PyTorch has no {build} build for this Python. Using PyPI's.", file=sys.stderr)


def set_up(extra: str) -> None:
    """Install what is missing. A stamp of the requirements makes later starts instant."""
    lists = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    wanted = hashlib.sha256(lists + bytes(ROOT)).hexdigest()
    stamp = VENV / f"installed{extra}.txt"
    if PYTHON.exists() and stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    print(f"Installing ClipQuiz in {VENV}. This takes a few minutes, once.", file=sys.stderr)
    if not (PYTHON.exists() and shutil.which("pip", path=PROGRAMS)) and subprocess.call(
        [sys.executable, "-m", "venv", "--clear", str(VENV)], stdout=sys.stderr
    ):
        sys.exit("Python could not make a virtual environment; the reason is above.")
    if not any(VENV.glob("installed*.txt")):
        install_torch()
    if not pip_install("--editable", f"{ROOT}{extra}"):
        sys.exit("The installation failed; the reason is above. Run this again to go on with it.")
    for name in {"installed.txt", stamp.name}:
        (VENV / name).write_text(wanted, encoding="utf-8")


def hand_over(command: list[str]) -> None:
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the child hears Ctrl-C too, and ends us both
    sys.exit(subprocess.call(command))


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"ClipQuiz needs Python 3.11 or newer; this is {platform.python_version()}.")
    if arguments[:1] == ["test"]:
        set_up("[test]")
        os.chdir(ROOT)
        pytest = [str(PYTHON), "-m", "pytest"]
        if arguments[1:]:
            hand_over([*pytest, *arguments[1:]])
        # Tiny models run side by side, on a core each. The real ones need all the cores.
        side_by_side = ["-n", "2", "--dist", "worksteal"]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
        failed = subprocess.call([*pytest, *side_by_side, "-m", "not real_models"], env=one_thread)
        sys.exit(subprocess.call([*pytest, "-m", "real_models"]) or failed)
    else:
        set_up("")
        hand_over([str(PROGRAMS / "clipquiz"), *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
