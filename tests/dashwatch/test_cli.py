import subprocess
import sys

import pytest

from dashwatch.cli import COMMANDS, main

HEAVY = ("numpy", "cv2", "av", "torch", "capnp", "rich")


def test_help_needs_no_heavy_library():
    script = f"""
import contextlib, sys
from dashwatch.cli import COMMANDS, main
for name in COMMANDS:
    with contextlib.suppress(SystemExit):
        main([name, "--help"])
sys.exit(" ".join(name for name in {HEAVY} if name in sys.modules) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("usage: dashwatch") == len(COMMANDS)


def test_a_missing_extra_is_named_with_its_install_command(monkeypatch, capsys, tmp_path):
    for name in [name for name in sys.modules if name.startswith("train.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert main(["train", "road", str(tmp_path)]) == 1
    assert 'pip install ".[train]"' in capsys.readouterr().err


def test_an_unknown_command_is_refused():
    with pytest.raises(SystemExit, match="2"):
        main(["fly"])
