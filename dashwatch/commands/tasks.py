"""Subcommands that have a task as their second word, each task with a module of its own."""

import argparse
import importlib


def add_tasks(parser: argparse.ArgumentParser, command: str, summaries: dict[str, str]) -> None:
    tasks = parser.add_subparsers(metavar="TASK", required=True)
    for name, summary in summaries.items():
        module = importlib.import_module(f"dashwatch.commands.{command}_{name}")
        task = tasks.add_parser(name, help=summary, description=summary)
        module.add_arguments(task)
        task.set_defaults(run_task=module.run)
