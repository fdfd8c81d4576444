"""Stands where a screen reader does. Run by the system's Python, which has pyatspi.

Answers "tree" with the tree and any other line with the events so far, as a line of JSON.
"""

import json
import sys
from contextlib import suppress

import pyatspi
from gi.repository import GLib

events = []


def note(event):
    if event.type == "object:announcement":
        events.append(["announcement", event.any_data])
    elif event.detail1:
        with suppress(GLib.Error):  # it has gone since
            events.append([event.source.getRoleName(), event.source.name])


def walk(node):
    found = [[node.getRoleName(), node.name, node.description]]
    node.getState(), node.getIndexInParent(), node.parent
    if "Component" in node.get_interfaces():
        node.queryComponent().getExtents(pyatspi.DESKTOP_COORDS)
    return found + [each for child in node if child for each in walk(child)]


def answer(*_):
    wants_tree, tree = sys.stdin.readline() == "tree\n", []
    try:
        for app in pyatspi.Registry.getDesktop(0) if wants_tree else ():
            app.clearCache()
            tree += walk(app)
    except Exception:  # something went away under the walk
        tree = []
    print(json.dumps(tree if wants_tree else events), flush=True)
    return True


pyatspi.Registry.registerEventListener(note, "object:announcement", "object:state-changed:focused")
GLib.io_add_watch(sys.stdin, GLib.IO_IN, answer)
pyatspi.Registry.start(gil=False)
