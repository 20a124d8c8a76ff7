"""Makes Python use a copy of a project in place of its work tree.

pawl puts this file on PYTHONPATH, as COPY/.pawl-installed/site/sitecustomize.py, when it
runs tests on a turn's starting content. Python imports it after it has read the path
files by which editable installs name their sources.
"""
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
PRIVATE = os.path.dirname(HERE)
COPY = os.path.dirname(PRIVATE)
ROOT = os.environ.get("PAWL_WORK_TREE")
# An interpreter that lies in the work tree, as pixi's does, keeps its own files.
PREFIXES = {os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)}


def holds(folder, path):
    return (path + os.sep).startswith(folder + os.sep)


def in_work_tree(real_path):
    own = any(holds(ROOT, prefix) and holds(prefix, real_path) for prefix in PREFIXES)
    # pawl may have the runner write its report into the store, which lies under .git.
    return holds(ROOT, real_path) and not own and not holds(os.path.join(ROOT, ".git"), real_path)


def moved(path):
    real_path = os.path.realpath(path)
    return COPY + real_path[len(ROOT):] if in_work_tree(real_path) else path


def move_values(mapping):
    for name, value in mapping.items():
        mapping[name] = [moved(path) for path in value] if isinstance(value, list) else moved(value)


def redirect():
    sys.path[:] = [moved(path) for path in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            move_values(getattr(module, "MAPPING", {}))
            move_values(getattr(module, "NAMESPACES", {}))
        elif name == "editables.redirector":  # hatch and pdm
            move_values(getattr(module.RedirectingFinder, "_redirections", {}))


def stop_on_escape(event, arguments):
    """Ends the run before it reads or writes the work tree by a way that redirect missed."""
    if event != "open" or isinstance(arguments[0], int):
        return
    path = os.fsdecode(arguments[0])
    if os.path.isabs(path) and in_work_tree(os.path.realpath(path)):
        with open(os.path.join(PRIVATE, "escaped"), "wb") as note:
            note.write(os.fsencode(path))
        os._exit(1)


def run_the_hidden_module():
    """Runs the sitecustomize that Python would have found without this one."""
    from importlib import machinery, util

    others = [path for path in sys.path if os.path.abspath(path) != HERE]
    spec = machinery.PathFinder.find_spec("sitecustomize", others)
    if spec:
        spec.loader.exec_module(util.module_from_spec(spec))


if ROOT:
    redirect()
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(stop_on_escape)
run_the_hidden_module()
