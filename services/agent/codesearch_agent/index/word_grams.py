"""Five-letter pieces of words. A long file holds nearly every common trigram, but few of these."""

import re

WORD_GRAM_LENGTH = 5
_WORD = re.compile(f"[a-z_]{{{WORD_GRAM_LENGTH},}}")


def long_words(lower_text: str) -> list[str]:
    """Each once. The index cuts them into grams."""
    return list(dict.fromkeys(_WORD.findall(lower_text)))


def word_grams(lower_text: str) -> list[str]:
    return [
        word[start : start + WORD_GRAM_LENGTH]
        for word in long_words(lower_text)
        for start in range(len(word) - WORD_GRAM_LENGTH + 1)
    ]
