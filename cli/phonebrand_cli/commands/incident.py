"""When a model cannot be trusted. These use the store and Redis, so they need no gateway or key."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phonebrand.errors import PhonebrandError
from phonebrand_cli.commands.options import TIME, DataDir, Moment, Patience

if TYPE_CHECKING:
    from phonebrand_shared.holds import Hold
    from phonebrand_shared.store import Store

app = typer.Typer(help="Hold accepted verdicts, and rerun past jobs.", no_args_is_help=True)

Brand = Annotated[str | None, typer.Option(help="Photos that the model takes for this brand.")]
Kiosk = Annotated[str | None, typer.Option(help="This kiosk's photos.")]
Everything = Annotated[bool, typer.Option("--fleet", help="Every photo.")]


@app.command()
def hold(
    brand: Brand = None, kiosk: Kiosk = None, fleet: Everything = False, data_dir: DataDir = None
) -> None:
    """Turn `accept` into `review` from now on, for a brand, a kiosk, both, or the fleet."""
    from phonebrand_cli import from_settings
    from phonebrand_cli.output import printable
    from phonebrand_shared.holds import Holds, wait_for_workers
    from phonebrand_shared.keys import Keys

    store = from_settings.store(data_dir)
    named = _named(store, brand, kiosk, fleet)
    Holds(store).place(named)
    wait_for_workers()
    print(printable(f"Accepted photos of {named.name} now go to review."))
    if kiosk and kiosk not in (key.name for key in Keys(store).all()):
        typer.echo(printable(f"warning: No key is named {kiosk}. Check the spelling."), err=True)


@app.command()
def release(
    brand: Brand = None, kiosk: Kiosk = None, fleet: Everything = False, data_dir: DataDir = None
) -> None:
    """End the hold that the same options placed. Photos that it held stay in the review queue."""
    from phonebrand_cli import from_settings
    from phonebrand_cli.output import printable
    from phonebrand_shared.holds import Holds, wait_for_workers

    store = from_settings.store(data_dir)
    holds, name = Holds(store), _named(store, brand, kiosk, fleet).name
    if name not in (placed.name for placed in holds.all()):
        raise PhonebrandError(printable(f"There is no hold on {name}. See `incident list`."))
    holds.release(name)
    wait_for_workers()
    print(printable(f"The hold on {name} has ended. Holds left: {len(holds.all())}"))


@app.command("list")
def list_holds(data_dir: DataDir = None) -> None:
    """List the holds."""
    from phonebrand_cli import from_settings
    from phonebrand_cli.output import print_table
    from phonebrand_shared.holds import Holds

    holds = Holds(from_settings.store(data_dir)).all()
    rows = [[each.name, f"{each.since.astimezone():%Y-%m-%d %H:%M}"] for each in holds]
    print_table(["hold on", "since"], rows)


@app.command()
def rerun(
    model: Annotated[str, typer.Argument(help="The version whose jobs are in doubt.")],
    since: Annotated[datetime, TIME],
    until: Moment = None,
    under: Annotated[
        str | None, typer.Option(help="The version to ask; the serving one by default.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A .csv or JSON Lines file, in place of standard output.")
    ] = None,
    patience: Patience = 600,
    data_dir: DataDir = None,
) -> None:
    """Rerun one model's jobs of a period, and write those whose verdict changes."""
    from phonebrand_cli import auditing, from_settings
    from phonebrand_cli.changed_verdicts import Changes
    from phonebrand_cli.output import write_out
    from phonebrand_cli.progress import progress
    from phonebrand_shared import reruns

    with from_settings.fleet(data_dir) as fleet:
        fleet.registry.manifest(model)  # a slip would otherwise look like a period without jobs
        if (under := under or auditing.serving_version(fleet.registry)) == model:
            raise PhonebrandError("It would give the same verdicts. Roll back, or give --under.")
        auditing.try_out(fleet, under, patience)
        with progress() as track:
            ids = reruns.select(fleet, model, since, until or datetime.now(UTC))
            changes = Changes(reruns.rerun(fleet, fleet.outcomes(track(ids, "Rerunning")), under))
            is_csv = out and out.suffix.lower() == ".csv"
            lines = changes.as_csv() if is_csv else changes.as_json_lines()
            write_out(map(str.encode, lines), out, otherwise="A second try reuses the reruns.")
    counts = (f"{changes.counts[kind]} {kind}" for kind in ("changed", "unchanged", "failed"))
    typer.echo(f"Under {under}: {', '.join(counts)}", err=True)
    raise typer.Exit(1 if changes.counts["failed"] else 0)


def _named(store: Store, brand: str | None, kiosk: str | None, is_fleet: bool) -> Hold:
    from phonebrand_cli.auditing import serving_version
    from phonebrand_shared.holds import Hold, Holds
    from phonebrand_shared.registry import Registry
    from phonebrand_shared.review.labels import known_brand

    if is_fleet == bool(brand or kiosk):
        raise typer.BadParameter("Give --brand, --kiosk or both, or else --fleet.")
    registry = Registry(store)
    serving = serving_version(registry)  # or a mistyped bucket would take the hold, to no effect
    if brand and brand not in (placed.brand for placed in Holds(store).all()):
        brand = known_brand(brand, registry.manifest(serving).bundle.catalogue)
    return Hold(brand=brand or None, kiosk=kiosk or None)
