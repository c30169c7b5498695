"""How amounts are written, in a model's answer and in an imported sheet alike."""

import re

CURRENCY_SIGNS = "$€£¥₹₩₽₺₪₫฿"
CURRENCY = (
    rf"(?:[A-Z]{{0,3}}[{CURRENCY_SIGNS}]|USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|NZD|MXN|BRL"
    r"|SEK|NOK|DKK|PLN|RM|Rs\.?|Rp|kr\.?|zł)"
)

_INDIAN = r"|(?!0)\d\d?(?:,\d\d)+,\d{3}"
WELL_FORMED = {
    point: re.compile(
        rf"(?P<whole>\d*|(?!0)\d{{1,3}}(?:[{group}\s'’]\d{{3}})+{other})"
        rf"(?:[{point}](?P<part>\d+))?"
    )
    for point, group, other in ((".", ",", _INDIAN), (",", ".", ""))
}
"""By decimal mark: digits, grouped or not, and their decimals."""
