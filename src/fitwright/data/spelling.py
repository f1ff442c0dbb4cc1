"""When two pieces of text mean the same thing, and how messages quote them."""

import hashlib
import unicodedata
from collections.abc import Sequence

DIGEST_PREFIX = "blake2:"

# Unlike #N/A, these say that a formula broke, not that a value is unknown.
FORMULA_ERRORS = frozenset({"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"})
# These never name a real thing, so they are gaps in any column.
GAP_MARKERS = FORMULA_ERRORS | frozenset(
    {"", "?", "n/a", "nan", "null", "(null)", "<na>", "nat", "\\n", "(blank)", "(empty)", "#n/a", "#na", "#nv"}
)
# "NA" is a region and "None" a kind of damage, but among numbers or dates they can only be gaps.
NUMBER_GAP_MARKERS = GAP_MARKERS | frozenset(
    {"na", "n.a.", "n.a", "n.d.", "k.a.", "none", "nil", "missing", "unknown", "-nan", "+nan"}
    | {"-", "--", "---", "–", "—", "−", ".", "..", "...", "…", "*", "??", "$-", "$ -"}
    | {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")}
)
TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(("false", "f", "no", "n", "0"), False)

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))


def tidy(text: str) -> str:
    """The text without stray spaces or invisible characters, its accents composed."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """One spelling for all that differ only in case, stray spaces or the width of letters."""
    if text.isascii():
        return " ".join(text.split()).lower()
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def digest(key: str) -> str:
    """A stand-in that recognises a level again without revealing it."""
    return DIGEST_PREFIX + hashlib.blake2b(key.encode(errors="replace"), digest_size=8).hexdigest()


def quote(cell: object) -> str:
    """A cell or name for a message: quoted, on one line, short, and with no terminal control codes."""
    text = str(cell)
    text = text if len(text) <= 60 else f"{text[:42]}...{text[-15:]}"  # long names often differ only at the end
    return '"' + "".join(letter if letter.isprintable() else " " for letter in text) + '"'


def listing(names: Sequence[str], most: int = 5) -> str:
    """Quoted names as a phrase: "a", "b" and 3 more."""
    shown = [quote(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"
