"""Opening gensim's files, which are pickles with arrays in side files, without running code from them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

from w2vtui.errors import InputError, notify
from w2vtui.files.archives import COMPRESSED
from w2vtui.text import visible
from w2vtui.vectors.formats.names import side_files
from w2vtui.vectors.formats.npy import MARKS
from w2vtui.vectors.formats.unpickler import Refused, Unpickler, refused_within, replace_stand_ins
from w2vtui.vectors.to_gensim import make_cum_table

DROPPED = ("callbacks", "_train_epoch", "_train_epoch_corpusfile", "_do_train_job")
"""Attributes that only serve one call of `train`: its callbacks, and what a Monitor had put on a stock model."""


def read_pickle(stream: IO[bytes], path: Path, mmap: str | None = None, also: type | None = None) -> Any:
    """A gensim model or KeyedVectors, with the arrays of its side files, as gensim's own `load` would give it.

    `also` is one more class that the file may hold. Errors do not name the file.
    """
    unpickler = Unpickler(stream, also)
    try:
        loaded = unpickler.load()
        if isinstance(loaded, Refused):
            raise _refusal(loaded.name, whole_file=True)
        if not hasattr(loaded, "_load_specials"):
            raise InputError(f"this pickle holds a {type(loaded).__name__}, not a gensim model or KeyedVectors.")
        for instance in unpickler.instances:
            replace_stand_ins(getattr(instance, "__dict__", {}))
        if unpickler.refused:
            _drop_or_refuse(loaded, path)
        base, ending = _side_file_naming(path)
        if mmap and ending == "npz" and any(getattr(each, "__numpys", ()) for each in unpickler.instances):
            raise MappingError("its side files are compressed, so they cannot be mapped. Load it with mmap=None.")
        load_specials(loaded, str(base), mmap, ending == "npz", partial(_side_file, base, ending))
        for instance in unpickler.instances:  # gensim passes over the `wv` of a model that pickle.dump wrote
            if getattr(instance, "buckets_word", ()) is None:
                instance.recalc_char_ngram_buckets()
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"its side file {visible(error.filename)} is missing. Keep the two together.") from None
    except MemoryError:
        raise InputError("it does not fit in memory, or the file is damaged.") from None
    except (AttributeError, TypeError) as error:
        raise OldFileError(f"the file is damaged, or too old for gensim 4 ({visible(error)[:200]}).") from None
    except Exception as error:  # unpickling a damaged file can raise nearly anything
        cause = visible(error)[:200] or type(error).__name__
        raise InputError(f"the file, or a side file, looks cut off or damaged ({cause}).") from None
    return loaded


def load_specials(loaded: Any, name: str, mmap: str | None, compressed: bool, side_file: Callable[..., str]) -> None:
    """Read the side files as gensim does, but without its noise table, which is slow and fails on an added word."""
    loaded.make_cum_table = partial(make_cum_table, loaded)
    try:
        loaded._load_specials(name, mmap, compressed, side_file)
    finally:
        del loaded.make_cum_table


class OldFileError(InputError, AttributeError):
    """gensim raises AttributeError for a file that it can no longer read."""


class MappingError(InputError, OSError):
    """gensim raises OSError for a file that it cannot map."""


def _drop_or_refuse(loaded: Any, path: Path) -> None:
    """Drop stored callbacks. Anything else that the file needs and did not get is an error."""
    for attribute in DROPPED:
        if (name := next(refused_within(vars(loaded).get(attribute)), None)) and attribute == "callbacks":
            loaded.callbacks = ()
            message = f"{visible(path)}: its stored callback '{visible(name)}' was left out. Give callbacks to train."
            notify(message)
        elif name:
            del vars(loaded)[attribute]
    if name := next(refused_within(loaded), None):
        raise _refusal(name)


def _refusal(name: str, whole_file: bool = False) -> InputError:
    module, _, kind = visible(name).rpartition(".")
    if module.startswith("gensim.models.") and ("wrappers" in module or kind == "DocvecsArray"):
        return OldFileError(f"gensim 4 has no '{module}.{kind}'. Load the file with gensim 3.8.3 and save its .wv.")
    if whole_file and module.startswith("gensim."):
        return InputError(f"this is a gensim {kind}, not a model of word vectors or a KeyedVectors.")
    return InputError(
        f"refused to load '{module}.{kind}' from this pickle, since that could run code. If you trust the file, "
        "open it with the model's load(path, trusted=True)."
    )


def _side_file_naming(path: Path) -> tuple[Path, str]:
    """The start and ending of the side files' names. A file compressed after saving has them under its old name."""
    if path.suffix not in (*COMPRESSED, ".zip"):
        return path, "npy"
    beside = side_files(path)
    return (path, beside[0].suffix[1:]) if beside else (path.with_suffix(""), "npy")


def _side_file(base: Path, ending: str, *parts: str) -> str:
    """The path for gensim to open. gensim would unpickle a side file that is not NumPy's, so such a file is refused."""
    path = Path(".".join((*parts, ending)))
    if path.parent != base.parent:
        raise InputError(f"refused the side file {visible(path)}, which is not beside it.")
    with path.open("rb") as file:
        if not file.read(8).startswith(MARKS):
            raise InputError(f"refused the side file {visible(path)}, which is not a plain NumPy array.")
    return str(path)
