"""Reads stock states, from schema.org's names and from the words that shops use."""

import re

IN_STOCK, PRE_ORDER, BACK_ORDER, OUT_OF_STOCK = "in stock", "pre-order", "back-order", "out of stock"
IN_STORES, DISCONTINUED = "in stores only", "discontinued"
BEST_FIRST = (IN_STOCK, IN_STORES, PRE_ORDER, BACK_ORDER, OUT_OF_STOCK, DISCONTINUED)
GONE = (OUT_OF_STOCK, DISCONTINUED)

_NAMES = {
    **dict.fromkeys(("instock", "limitedavailability", "onlineonly", "madetoorder", "availablefororder"), IN_STOCK),
    **dict.fromkeys(("outofstock", "soldout", "oos", "reserved"), OUT_OF_STOCK),
    **dict.fromkeys(("preorder", "presale"), PRE_ORDER),
    "backorder": BACK_ORDER,
    "instoreonly": IN_STORES,
    "discontinued": DISCONTINUED,
}


def _words(spaced: str, unspaced: str = "(?!)") -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{spaced})(?!\w)|{unspaced}", re.IGNORECASE)


_STOCKED = (
    "in[ -]stock|auf lager|lieferbar|verfügbar|vorrätig|en stock|em estoque|em stock|op voorraad|leverbaar|i lager"
    "|på lager|varastossa|skladem|raktáron|készleten|în stoc|stokta|в наличии|в наявності"
)
_AVAILABLE = f"{_STOCKED}|available|disponibles?|disponibile|disponível|beschikbaar|dostępn[yae]"
"""The further words are said of much besides stock."""
_NOT = "not|no|isn['’]t|nicht|non|pas|plus|não|niet|ej|inte|ikke|ei|nie|není|nincs|nu|нет|не|немає|0"
_SOLD_OUT = (
    "out[ -]of[ -]stock|sold[ -]?out|no stock|ausverkauft|vergriffen|rupture de stock|épuisée?|agotad[oa]|sin stock"
    "|esaurit[oa]|esgotad[oa]|uitverkocht|slutsåld|slut i lager|udsolgt|utsolgt|loppuunmyyty|wyprzedan[yae]|vyprodáno"
    "|elfogyott|stoc epuizat|tükendi|stokta yok|распродано"
)
_SOLD_OUT_UNSPACED, _STOCKED_UNSPACED = (
    "在庫切れ|在庫なし|売り切れ|品切れ|完売|缺货|无货|售罄|품절",
    "在庫あり|有货|现货|재고 있음",
)
_PHRASES = {
    DISCONTINUED: _words("discontinued"),
    OUT_OF_STOCK: _words(
        rf"(?<![.,])(?:{_NOT})(?: \w+){{0,2}}? (?:{_AVAILABLE})|{_SOLD_OUT}"
        "|0 left|unavailable|indisponible|indisponível|niedostępn[yae]",
        _SOLD_OUT_UNSPACED,
    ),
    PRE_ORDER: _words(r"pre-?order|vorbestell\w+|précommande|preventa|preordine|предзаказ"),
    BACK_ORDER: _words("back-?order(?:ed)?"),
    IN_STOCK: _words(_AVAILABLE, _STOCKED_UNSPACED),
}
STOCK_STATEMENT = _words(
    rf"(?:\d{{1,5}} |(?:{_NOT})(?: mehr| longer)? |(?:low|back) )?(?:{_SOLD_OUT}|{_STOCKED}|low stock)"
    r"(?:(?<=stock)(?:: ?\d+| \(\d+\)))?"
    r"|(?:only )?\d{1,5} (?:\w+ )?(?:left|available|remaining)|(?:not |currently )?(?:un)?available$"
    r"|(?:pre|back)-?order",
    f"{_SOLD_OUT_UNSPACED}|{_STOCKED_UNSPACED}",
)
"""Words that give a stock state or count wherever they stand."""
_HEDGE = _words(r"soon|when|again|from|bald|wieder|ab|demnächst|bientôt|pronto|presto|binnenkort|expected|will")


def named_state(name: str) -> str:
    """From structured data. A name that is not known stays as it is, so a change to it is still told."""
    last = name.strip().rstrip("/").rpartition("/")[2].rpartition(":")[2]
    return _NAMES.get(re.sub(r"[\s_-]", "", last).lower()) or worded_state(last) or last[:60]


def worded_state(text: str) -> str | None:
    """None unless the words name exactly one state: "S in stock, M sold out" and "available soon" do not."""
    found = []
    for state, phrases in _PHRASES.items():
        text, count = phrases.subn("|", text)  # so that "not in stock" is not found again as "in stock"
        found += [state] * bool(count)
    if len(found) != 1 or (found == [IN_STOCK] and _HEDGE.search(text)):
        return None
    return found[0]
