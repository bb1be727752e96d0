"""Wraps the compiler, so that the same source is never compiled twice with the same flags.

`make test` builds the kernel for the checkout, and a test builds it again from the source package.
Usage: cached_compiler.py FOLDER COMPILER ARGUMENT...
"""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path


def fingerprint(command: list[str]) -> str:
    """Covers the compiler, its flags and the preprocessed source, but not where headers lie."""
    source = subprocess.run([*command, "-E", "-P"], capture_output=True).stdout
    folders = [command[index + 1] for index, word in enumerate(command) if word == "-isystem"]
    for folder in folders:
        source = source.replace(folder.encode(), b"")  # from __FILE__
    flags = [word for word in command if word not in folders and not word.startswith("-I")]
    version = subprocess.check_output([command[0], "--version"])
    return hashlib.sha256(version + " ".join(flags).encode() + source).hexdigest()


def main(folder: str, *command: str) -> int:
    if "-c" not in command:
        return subprocess.call(command)
    at = command.index("-o")
    output = command[at + 1]
    kept = Path(folder, fingerprint([*command[:at], *command[at + 2 :]]))
    warnings = kept.with_suffix(".txt")  # written last, so it marks a whole entry
    if warnings.exists():
        shutil.copyfile(kept, output)
        sys.stderr.buffer.write(warnings.read_bytes())
        return 0
    compiled = subprocess.run(command, stderr=subprocess.PIPE)
    sys.stderr.buffer.write(compiled.stderr)
    if compiled.returncode == 0:
        kept.parent.mkdir(exist_ok=True)
        shutil.copyfile(output, kept)
        warnings.write_bytes(compiled.stderr)
    return compiled.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
