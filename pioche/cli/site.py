"""`pioche site`."""

from pathlib import Path

import click

from pioche.cli.common import examples, notice


@click.command(
    short_help="Write the app as static files, for any web host.",
    epilog=examples("pioche site public", "python3 -m http.server -b 127.0.0.1 -d public"),
)
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def site(folder: Path) -> None:
    """Write the app as static files, which run wholly in the browser.

    DIR must be new, empty, or an earlier site. The build needs wasm-ld and npm. The first one
    downloads Pyodide and numpy and compiles the kernels, which takes a few minutes.
    """
    from pioche.web.site.build import build

    build(folder, notice)
    notice(f"Wrote {folder / 'index.html'} and all that it needs.")
