import argparse
import sys
from pathlib import Path

from slicescope._program import SlicescopeError, frame_options


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m slicescope.fleet",
        description="Turn traces into a Parquet data set for each table. A second run adds what is new.",
    )
    parser.add_argument("pattern", nargs="+", metavar="GLOB", help="the traces, such as 'robots/**/*.sscope'")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler (default: a local cluster)")
    parser.add_argument(
        "--jobs", type=positive, metavar="N", help="local reports at a time (default: one a core)"
    )
    parser.add_argument(
        "--deadline", action="append", default=[], metavar="[PROCESS=]TIME", help="as for report"
    )
    parser.add_argument(
        "--frame", action="append", default=[], metavar="[PROCESS=]NAME", help="as for report"
    )
    parser.add_argument(
        "--timeout", type=positive, default=600, metavar="SECONDS", help="for a file (default: 600)"
    )
    parser.add_argument("--retry-errors", action="store_true", help="read bad files again, though unchanged")
    arguments = parser.parse_args()
    try:
        from slicescope.fleet.run import update
    except ModuleNotFoundError as error:
        sys.exit(f"slicescope: {error.name} is missing. Install this package with its extra, [fleet].")
    try:
        print(
            update(
                arguments.pattern,
                arguments.output,
                frame_options(arguments.deadline, arguments.frame),
                scheduler=arguments.scheduler,
                jobs=arguments.jobs,
                timeout=arguments.timeout,
                retries_errors=arguments.retry_errors,
            )
        )
    except (SlicescopeError, OSError) as error:
        sys.exit(f"slicescope: {error}")
    except KeyboardInterrupt:
        sys.exit("slicescope: stopped. The next run goes on from here.")


if __name__ == "__main__":
    main()
