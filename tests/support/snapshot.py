"""The working tree as a git repository, for installs from a git URL."""

import shutil

from .paths import ROOT
from .process import run


def commit_working_tree(repository):
    """Cargo's cache is shared, so what is built there must be what the checkout holds."""
    listing = run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"])
    for name in listing.decode().split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "--all"], ["commit", "--message=Snapshot"]):
        run([*git, *step], cwd=repository)
    return repository.as_uri()
