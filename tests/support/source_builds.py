"""Builds from a copy of the sources, as an install from git or from the sdist makes them."""

from .paths import TARGET

# These builds show that a copy holds all that it needs. Optimising our own crates again for each
# would take minutes, and show nothing that the wheel and the tarball do not.
_OWN_CRATES = ["", "-arrow", "-cli", "-js", "-node", "-py", "-wasm"]


def environment(folder):
    """For a build below `folder` that reuses the compiled dependencies, and replaces no product."""
    lines = [
        f'profile.{profile}.package."tightwire{crate}".opt-level = 0'
        for profile in ("release", "wasm")
        for crate in _OWN_CRATES
    ]
    # Cargo reads the configuration of every folder above the one that it builds in.
    (folder / ".cargo").mkdir()
    (folder / ".cargo" / "config.toml").write_text("\n".join(lines))
    (folder / "temporary").mkdir()
    return {
        "TMPDIR": str(folder / "temporary"),
        "CARGO_BUILD_BUILD_DIR": str(TARGET),
        "CARGO_TARGET_DIR": str(folder / "target"),
    }
