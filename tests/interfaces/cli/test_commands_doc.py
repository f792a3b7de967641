"""Holds docs/commands.md to the parser. To rewrite its tables: python tests/interfaces/cli/test_commands_doc.py"""

import argparse
import re
from pathlib import Path

from skerry.interfaces.cli.main import parser
from skerry.selection.filters import FILTERS
from skerry.selection.learners import LEARNERS
from skerry.selection.searches import SEARCHES

PAGE = Path(__file__).parents[3] / "docs/commands.md"
MARK = "<!-- The rest is written from the parser by: python tests/interfaces/cli/test_commands_doc.py -->\n"


def commands():
    (subparsers,) = (action for action in parser()._actions if isinstance(action, argparse._SubParsersAction))
    return {"run": subparsers.choices["run"]} | subparsers.choices


def options(command):
    return [a for a in command._actions if a.dest != "help" and a.help != argparse.SUPPRESS]


def spelled(action):
    value = action.metavar or "\\|".join(action.choices or [action.dest.upper()])
    return " ".join([*action.option_strings[-1:], *([value] if action.nargs != 0 else [])])


def described(action):
    return re.sub(r"--[a-z-]+", r"`\g<0>`", action.help % vars(action))


def section(name, command, shared):
    """Options that `run` has too, word for word, are only named."""
    needed = [spelled(action) for action in options(command) if action.required]
    more = ["[options]"] if len(needed) < len(options(command)) else []
    usage = " ".join(["skerry", name, *needed, *more]).replace("\\|", "|")
    lines = [f"## skerry {name}", "", "```", usage, "```", "", command.description]
    same = [a for a in options(command) if a.option_strings and (spelled(a), a.help) in shared]
    for group in command._action_groups:
        rows = [a for a in options(command) if a in group._group_actions and a not in same]
        title = "Argument" if group is command._positionals else group.title[0].upper() + group.title[1:]
        if rows:
            lines += [
                "",
                f"| {title} | |",
                "|---|---|",
                *(f"| `{spelled(a)}` | {described(a)} |" for a in rows),
            ]
    if same:
        lines += ["", "As for `skerry run`: " + ", ".join(f"`{a.option_strings[-1]}`" for a in same) + "."]
    return "\n".join(lines) + "\n"


def page():
    shared = {(spelled(action), action.help) for action in options(commands()["run"])}
    sections = [
        section(name, command, shared if name != "run" else ()) for name, command in commands().items()
    ]
    return PAGE.read_text().partition(MARK)[0] + "\n".join([MARK, *sections])


def test_the_reference_is_true_to_the_parser():
    assert PAGE.read_text() == page(), __doc__


def test_help_names_every_learner_search_and_filter():
    words = set(re.findall(r"[\w-]+", " ".join(action.help for action in options(commands()["run"]))))
    assert {*LEARNERS, *SEARCHES, *FILTERS} <= words


if __name__ == "__main__":
    PAGE.write_text(page())
