"""Runs the package's programs, or gives commands that run them with a fault."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

from vertex_ray_collision.cli.main import main


def run_cli(*words, piped=""):
    """Returns the exit status, the output and the errors. `piped` is the standard input."""
    with (
        patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode()))),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as errors,
    ):
        status = main([str(word) for word in words])
    return status, out.getvalue(), errors.getvalue()


def program_without(module, program):
    """The command of `cli`, `demo` or `ros`, on a computer that lacks a module."""
    code = f"""
import sys
sys.modules[{module!r}] = None
from vertex_ray_collision.{program}.main import main
sys.exit(main())
"""
    return [sys.executable, "-c", code]


def held_node(module, function):
    """The node's command, with one of its functions held up until a file named `go` exists."""
    return _node_with(module, function, 'while not os.path.exists("go"): time.sleep(0.01)')


def failing_node(module, method):
    """The node's command, with a `Class.method` that raises while a file named `fail` exists."""
    return _node_with(module, method, 'if os.path.exists("fail"): 1 / 0')


def _node_with(module, function, statement):
    """The node's command, with a statement that runs before each call of a function."""
    code = f"""
import os, sys, time
import vertex_ray_collision.{module} as module
from vertex_ray_collision.ros.main import main
def changed(*arguments, real=module.{function}):
    {statement}
    return real(*arguments)
module.{function} = changed
sys.exit(main())
"""
    return [sys.executable, "-c", code]
