"""--help and docs/commands.md describe the commands as they are."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from chessdask.cli import build_app

COMMANDS = typer.main.get_command(build_app()).commands
MANUAL = (Path(__file__).parents[2] / "docs/commands.md").read_text()


def parsed_examples(text, indent):
    """The commands that the examples use. Parsing raises on an unknown option or a missing argument."""
    examples = [shlex.split(line) for line in text.splitlines() if line.startswith(f"{indent}chessdask ")]
    return {COMMANDS[name].make_context(name, arguments).info_name for _, name, *arguments in examples}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example(name):
    assert name in parsed_examples(CliRunner().invoke(build_app(), [name, "--help"]).stdout, indent="    ")


def test_the_manual_has_an_example_of_each_command():
    assert parsed_examples(MANUAL, indent="") == set(COMMANDS)


def test_the_manual_names_every_option_and_no_other():
    parameters = [parameter for command in COMMANDS.values() for parameter in command.params]
    options = {name for parameter in parameters for name in [*parameter.opts, *parameter.secondary_opts]}
    assert set(re.findall(r"--[a-z][\w-]*", MANUAL)) == {name for name in options if name.startswith("--")} | {"--help"}
