"""Call every public name with plausible, wrong, extreme and hostile arguments.

Any exception but SystemError is a fair answer. A crash, a hang or a SystemError ends the run, and the
same seed repeats it; --verbose prints each call before it is made.
"""

import argparse
import contextlib
import copy
import faulthandler
import gc
import inspect
import pickle
import random
import reprlib
import sys
import warnings
from collections import Counter

import numpy as np
from caps import cap_memory
from fuzz_values import Values

import xpsim as xp
import xpsim.arrow
import xpsim.frameworks
import xpsim.testing
from xpsim import sim

MODULES = [xp, xp.linalg, xp.fft, sim, xpsim.testing, xpsim.arrow, xpsim.frameworks]
# These would make, or read, an object that never went through its constructor.
NOT_CALLS = {"__class__", "__init_subclass__", "__subclasshook__", "__new__", "__setattr__", "__delattr__"}
KNOWN_PARAMETERS = {}
CALLS_A_BATCH = 200
SECONDS_A_BATCH = 120


def public_functions():
    found = {}
    for module in MODULES:
        for name in module.__all__:
            value = getattr(module, name)
            is_error = isinstance(value, type) and issubclass(value, BaseException)
            if callable(value) and not is_error:
                found[f"{module.__name__}.{name}"] = value
    return found


def members(value):
    public = (name for name in dir(type(value)) if not name.startswith("_") or name.endswith("__"))
    return [name for name in public if name not in NOT_CALLS]


def parameters(name, function):
    if name not in KNOWN_PARAMETERS:  # Reading a signature takes longer than most calls do.
        try:
            KNOWN_PARAMETERS[name] = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            KNOWN_PARAMETERS[name] = [inspect.Parameter("xs", inspect.Parameter.VAR_POSITIONAL)]
    return KNOWN_PARAMETERS[name]


class Fuzzer:
    def __init__(self, seed, verbose):
        self.random = random.Random(seed)
        self.values = Values(self.random)
        self.functions = sorted(public_functions().items())
        self.verbose = verbose
        self.outcomes = Counter()
        self.succeeded = set()

    def arguments(self, expected):
        positional, keywords = [], {}
        for parameter in expected:
            optional = parameter.default is not parameter.empty
            if parameter.kind is parameter.VAR_POSITIONAL:
                positional += [
                    self.values.for_name(parameter.name[:-1]) for _ in range(self.random.randrange(4))
                ]
            elif parameter.kind is parameter.VAR_KEYWORD:
                name = self.random.choice(self.values.keywords)
                keywords[name] = self.values.for_name(name)
            elif self.random.random() < (0.6 if optional else 0.01):
                continue
            elif parameter.kind is parameter.POSITIONAL_ONLY:
                positional.append(self.values.for_name(parameter.name))
            else:
                keywords[parameter.name] = self.values.for_name(parameter.name)
        if self.random.random() < 0.01:
            positional.append(self.values.anything())
        return positional, keywords

    def pick(self):
        """A name, and what to call."""
        kind = self.random.random()
        if kind < 0.6:
            return self.random.choice(self.functions)
        if kind < 0.7:
            name = self.random.choice(["__getitem__", "__setitem__"])
            method, key = getattr(self.values.array(), name), self.values.key()
            return name, (lambda value: method(key, value)) if name == "__setitem__" else (
                lambda: method(key)
            )
        owner = self.values.array() if kind < 0.9 else self.values.product()
        if self.random.random() < 0.05:
            protocol = self.random.choice(
                [repr, np.asarray, np.from_dlpack, memoryview, copy.deepcopy, pickle.dumps]
            )
            return protocol.__name__, lambda: protocol(owner)
        name = self.random.choice(members(owner))
        member = inspect.getattr_static(type(owner), name)
        function = getattr(owner, name) if callable(member) else lambda: getattr(owner, name)
        return f"{type(owner).__name__}.{name}", function

    def call(self, scopes):
        self.values.choose_theme()
        name, function = self.pick()
        positional, keywords = self.arguments(parameters(name, function))
        if self.verbose:
            print(name, *map(describe, positional), {k: describe(v) for k, v in keywords.items()}, flush=True)
        try:
            result = function(*positional, **keywords)
            if hasattr(result, "__enter__") and self.random.random() < 0.3:
                result = scopes.enter_context(result)
            self.values.keep(result)
            self.succeeded.add(name)
            self.outcomes["returned"] += 1
        except SystemError as error:
            raise AssertionError(f"{name} broke the interpreter's rules") from error
        except Exception as error:
            self.outcomes[type(error).__name__] += 1

    def run(self, calls):
        for done in range(0, calls, CALLS_A_BATCH):
            faulthandler.dump_traceback_later(SECONDS_A_BATCH, exit=True)
            self.values.refill()
            # A race that a destructor found is raised by some later call, which may be a scope's exit.
            with contextlib.suppress(sim.DeviceError), contextlib.ExitStack() as scopes:
                for _ in range(min(CALLS_A_BATCH, calls - done)):
                    self.call(scopes)
            xp.reset_array_api_strict_flags()
            if done % 100_000 == 0:
                gc.collect()
                print(f"{done:,} calls", flush=True)
        faulthandler.cancel_dump_traceback_later()


def describe(value):
    if isinstance(value, xp.Array):
        return f"<{value.dtype} {value.shape} {value.device}>"
    return reprlib.repr(value)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    fuzzer = Fuzzer(options.seed, options.verbose)
    cap_memory()
    fuzzer.run(options.calls)
    print("Never returned:", *(name for name, _ in fuzzer.functions if name not in fuzzer.succeeded))
    print(f"{options.calls:,} calls, no crash or hang:", dict(fuzzer.outcomes.most_common()))


if __name__ == "__main__":
    sys.exit(main())
