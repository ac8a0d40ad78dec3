"""Where logs go, and in what form."""

import logging
import warnings
from typing import Literal

LogFormat = Literal["text", "json"]


def configure() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s")
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # its retry notes hold signed addresses
    warnings.filterwarnings("ignore", module="PIL")  # a bad photo gets an error of its own


def configure_part(part: str, log_format: LogFormat) -> None:
    """For a server. Text is for a terminal; JSON is for a collector, and has every finished job."""
    from pythonjsonlogger.json import JsonFormatter

    from phonebrand_shared import job_log

    [handler] = logging.getLogger().handlers
    logging.getLogger("multiprocessing").addHandler(handler)  # Celery's pool does not propagate
    handler.addFilter(_outages_in_one_line)
    if log_format == "json":
        handler.addFilter(job_log.add_job_ids)
        handler.setFormatter(
            JsonFormatter(
                ["levelname", "name", "message"],
                rename_fields={"levelname": "level", "name": "logger", "exc_info": "traceback"},
                static_fields={"part": part},
                timestamp="time",
            )
        )
        logging.captureWarnings(True)
        job_log.log.setLevel(logging.INFO)


def _outages_in_one_line(record: logging.LogRecord) -> bool:
    """Celery logs a lost connection with a traceback, as if it were a bug."""
    from phonebrand_shared.connection import OUTAGES

    if record.exc_info and isinstance(error := record.exc_info[1], OUTAGES):
        headline = record.getMessage().strip().partition("\n")[0]
        record.msg, record.args, record.exc_info = "%s (%s)", (headline, error), None
    return True
