"""New workspaces start from a copy of a blank working database, since making one takes 0.3 s.

A command in a process of its own still makes its database, and so does every rebuild.
"""

import shutil

from lagbook.store import working
from lagbook.store.workspace import Workspace


def copy_for_new_workspaces(folder, patch):
    blank, make_whole = Workspace(folder), working.make_whole
    with working.open_store(blank, "import"):
        pass

    def starting_from_blank(workspace):
        stored = (workspace.working, workspace.published, workspace.snapshot)
        if not any(path.exists() for path in stored):
            shutil.copyfile(blank.working, workspace.working)
        return make_whole(workspace)

    patch.setattr(working, "make_whole", starting_from_blank)
