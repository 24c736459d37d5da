"""The process that runs one job: a pickled call on standard input, its pickled outcome on standard output."""

import pickle
import sys
from importlib.util import module_from_spec, spec_from_file_location

MAX_MEMORY = 1024**3


def main() -> None:
    if sys.platform == "linux":  # no other system enforces it
        import resource

        _, allowed = resource.getrlimit(resource.RLIMIT_DATA)
        limit = MAX_MEMORY if allowed == resource.RLIM_INFINITY else min(MAX_MEMORY, allowed)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, allowed))
    sys.path[:], file, name, arguments = pickle.load(sys.stdin.buffer)
    spec = spec_from_file_location("job", file)
    assert spec
    assert spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    outcome: tuple[object, str | None]
    try:
        outcome = (getattr(module, name)(*arguments), None)
    except ValueError as error:
        outcome = (None, str(error))
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    main()
