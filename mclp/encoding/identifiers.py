"""Which columns are named like identifiers, which mean nothing for a new row."""

import re

_THING = "cust|customer|client|acct|account|loan|member|user|contract|applicant|application|policy"
_IDENTIFIER = re.compile(
    rf"(.* )?(id|uuid|guid)( .*)?|(.* )?({_THING}) ?(id|no|nr|num|number|key)"
    r"|row ?(names?|number)|.*(编号|序号)"
)
_PERHAPS = re.compile(
    r"(?i:(.*[\W_])?(no|nr)\.?|index|level_0|Unnamed: \d+|__index_level_\d+__)|.*ID"
)
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def is_identifier(name: str) -> bool:
    """Such as ``ID``, ``customer_id``, ``LoanNo`` and ``SK_ID_CURR``."""
    return _IDENTIFIER.fullmatch(_BETWEEN_WORDS.sub(" ", name).strip().lower()) is not None


def may_be_identifier(name: str) -> bool:
    """Such as ``No`` and ``index``, which identify the rows only if no value is repeated."""
    return _PERHAPS.fullmatch(name) is not None
