import os

import pytest

import l2g
from l2g.cli import app

COMMANDS = [name for name in app.commands if name != "reference"]


def test_a_name_that_the_terminal_cannot_show_is_escaped(command, tmp_path):
    leads = tmp_path / "leads.tsv"
    leads.write_text("study\tchrom\tpos\nβ-cell function\t10\t112998590\n", encoding="utf-8")
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = command("score", leads, "--build", "38", "--no-report", "-o", tmp_path / "β", env=windows, encoding="cp1252")
    assert done.returncode == 0, done.stderr
    assert "\\u03b2-cell function" in done.stdout
    assert "β-cell function" in (tmp_path / "β" / "loci.tsv").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [*COMMANDS, "reference fetch", "reference build"])
def test_each_command_has_help(command, name):
    done = command(*name.split(), "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Usage:")


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_is_a_python_function_too(name):
    assert name in dir(l2g)
    assert getattr(l2g, name).__doc__
