"""Turns a comment or docstring into plain prose."""

import re

MAX_DOC_LENGTH = 600

_READ_LENGTH = 1500
_LICENCE = re.compile(
    r"copyright\s+(?:\(c\)|©|\d{4})|spdx-license|licensed (?:to|under)|all rights reserved|permission is hereby"
    r"|is free software|governed by a \S+ license|@license|版权所有"
)
_MARKERS = re.compile(r"^[ \t]*(?:/\*+!?|\*+(?!/)|//+!?|#+|--+|<!--|=begin|=end)?[ \t]*", re.MULTILINE)
_PROSE_TAG = re.compile(r"[@\\](?:brief|desc|description|summary|classdesc|file|fileoverview)\b:?", re.IGNORECASE)
_RETURN_TAG = re.compile(r"@returns?\s+(?:\{[^{}]*\})?([^@]+)")
# From here on, a comment lists parameters or shows code.
_DETAILS = re.compile(
    r"^(?:@!?\w|\\(?:param|return)|:(?:param|type|returns?|rtype|raises?)\b|<(?:param|typeparam|returns|exception)\b"
    r"|>>>|```|<pre\b|\**(?:Args|Arguments|Parameters|Params|Returns|Raises|Yields|Examples?|Usage)[:*]*$)",
    re.MULTILINE,
)
_LEADING_TAGS = re.compile(r"(?:\s*@.*\n)+")
_DIRECTIVE = re.compile(
    r"^(?:eslint|prettier-|noqa|nolint|pylint:|type: |go:\w|\+build|-\*-|frozen_string_literal|rubocop:|:\w+:$|!/"
    r"|(?:end)?region\b|\$\w+[:$]).*",
    re.MULTILINE,
)
_INLINE_TAG = re.compile(r"\{@\w+\s*#?([^{}]*)\}|<(?:see|paramref|typeparamref) \w+=\"([^\"<>]*)\" ?/?>")
_MARKUP = re.compile(
    r"</?(?:p|br|b|i|a|em|tt|ul|ol|li|h\d|code|strong|summary|remarks|para|c|see|inheritdoc)\b[^<>]{0,200}>"
    r"|:(?:class|meth|func|attr|ref|mod|exc):|[-=*~#/_+]{4,}|`| #+$",
    re.MULTILINE,
)


def is_licence(comment: str) -> bool:
    return _LICENCE.search(comment[:_READ_LENGTH].lower()) is not None


def prose_of(comment: str) -> str:
    """Return what a comment says, on one line, without markers, markup, parameter lists or examples."""
    lines = "\n".join(map(str.rstrip, comment.split("\n")))
    text = _MARKERS.sub("", lines[:_READ_LENGTH]).replace("*/", "").replace("-->", "")
    if "@" in text or "\\" in text:
        text = _PROSE_TAG.sub("", text)
    text = _INLINE_TAG.sub(lambda tag: tag[1] or tag[2] or "", _DIRECTIVE.sub("", text))
    summary = _before_details(text)
    if not summary.strip():
        returned, tags = _RETURN_TAG.search(text), _LEADING_TAGS.match(text)
        summary = returned[1] if returned else _before_details(text[tags.end() :]) if tags else ""
    return " ".join(_MARKUP.sub("", summary).split())[:MAX_DOC_LENGTH]


def _before_details(text: str) -> str:
    details = _DETAILS.search(text)
    return text[: details.start()] if details else text
