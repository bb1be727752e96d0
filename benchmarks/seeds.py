"""The command line of the benchmarks that make one run for each seed."""

import argparse


def seed_parser(description: str | None, runs: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs", type=int, default=runs)
    parser.add_argument("--first-seed", type=int, default=0)
    return parser


def seeds(options: argparse.Namespace) -> range:
    return range(options.first_seed, options.first_seed + options.runs)
