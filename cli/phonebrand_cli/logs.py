"""Where logs go, and in what form."""

import logging
import warnings


def configure() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s")
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # its retry notes hold signed addresses
    warnings.filterwarnings("ignore", module="PIL")  # a bad photo gets an error of its own
