"""One HTML page that needs no network and runs no script."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from trimtab.decide import narrate
from trimtab.manifests.output import to_yaml
from trimtab.tools.simulate.episodes import worst_episodes
from trimtab.tools.simulate.inputs import Inputs
from trimtab.tools.simulate.output import charts, words
from trimtab.tools.simulate.replay import Replay

_EPISODES = 5


def write_report(path: Path, inputs: Inputs, replays: Mapping[str, Replay], after: float, notes: Sequence[str]) -> None:
    sections = [
        {
            "label": label,
            "course": done.course,
            "episodes": worst_episodes(done, _EPISODES, after),
            "spec": to_yaml(done.spec.to_json()),
        }
        for label, done in replays.items()
    ]
    rows = [(label, words.score_cells(done.score(after))) for label, done in replays.items()]
    write_page(path, "report.html", inputs=inputs, rows=rows, sections=sections, after=after, notes=notes)


def write_page(path: Path, template: str, **values: object) -> None:
    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = pages.get_template(template).render(values, words=words, charts=charts, summary=narrate.summary)
    path.write_text(page, encoding="utf-8", errors="replace")
