"""The manual against the code. tests/acceptance/test_docs.py runs its programs."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from phonebrand_cli.main import app
from phonebrand_shared.settings import Settings

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
COMMAND = typer.main.get_command(app)
REFERENCE = (ROOT / "docs" / "commands.md").read_text()

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each_page
def test_shown_commands_have_those_options(page):
    for line in re.findall(
        r"^phonebrand ([a-z].*)", "".join(page.read_text().split("```")[1::2]), re.M
    ):
        words, command = shlex.split(line.removesuffix("\\"), comments=True), COMMAND
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        assert command is not COMMAND, line
        command = getattr(command, "commands", {}).get("start", command)  # `batch SOURCE`
        known = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known, line


def test_every_command_and_setting_is_described():
    assert [name for name in COMMAND.commands if f"`{name}" not in REFERENCE] == []
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in REFERENCE] == []
