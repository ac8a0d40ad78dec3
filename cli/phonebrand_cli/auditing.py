"""Has the running fleet try a model, and prints how it stands against the serving one."""

import typer

from phonebrand.errors import ModelError
from phonebrand_cli.output import print_table
from phonebrand_cli.progress import progress
from phonebrand_cli.reports import percent
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.registry import Registry
from phonebrand_shared.review.comparison import Comparison, compare


def serving_version(registry: Registry) -> str:
    if version := registry.serving():
        return version
    raise ModelError("No gateway has run on this store and bucket. Check PHONEBRAND_S3_*.")


def try_out(fleet: Fleet, version: str, patience: float) -> None:
    bundle = fleet.registry.model(version).bundle
    typer.echo(f"Waiting for the workers to load {version}", err=True)
    fleet.trials.hold(bundle, patience)
    workers = fleet.roster.workers(bundle.stages)
    if unserved := [stage for stage, count in workers.items() if not count]:
        raise ModelError(f"No worker is running for: {', '.join(unserved)}.")


def shortcoming(fleet: Fleet, candidate: str) -> str | None:
    """Prints it beside the serving model on the audit sample, and says how it is worse, if so."""
    serving = fleet.registry.serving() or candidate
    with progress() as track:
        comparison = compare(fleet, candidate, serving, track)
    if comparison.photos:
        _print(comparison)
    else:
        typer.echo("No audited photo has an answer yet, so the models are not compared.", err=True)
    objections = "; ".join(comparison.objections)
    return f"{candidate} is worse than {serving}: {objections}." if objections else None


def _print(comparison: Comparison) -> None:
    both = (comparison.candidate, comparison.serving)

    def counted(count: int) -> str:
        return f"{count} ({percent(count / comparison.photos)})"

    brands = both[0].wrong_accepts + both[1].wrong_accepts
    print_table(
        [f"audited photos: {comparison.photos}", *(each.model for each in both)],
        [
            ["right", *(counted(each.right) for each in both)],
            ["accepted", *(counted(each.accepted) for each in both)],
            ["wrong accepts", *(each.wrong_accepts.total() for each in both)],
            *(
                [f"  as {brand}", *(each.wrong_accepts[brand] for each in both)]
                for brand, _ in brands.most_common()
            ),
        ],
    )
