"""The words by which sites lead to their files, in the main languages.

Entries are in lower case with no accents. One of five letters or more, or in a script without spaces, also
matches as the beginning of a word or phrase.
"""

import re
import unicodedata
from functools import lru_cache
from urllib.parse import unquote

THEMES = {
    "downloads": "download descarga telecharg herunterlad scarica baixar pobierz pobrania stazeni letolt ladda indir "
    "unduh скача загруз завантаж ダウンロード 下载 下載 다운로드",
    "documents": "document dokument docs files dateien fichier archivos arquivos pliki publica publika pubblica "
    "resources ressourc recursos library bibliot unterlagen attachment belge документ файлы 資料 资料 文件 文档 자료",
    "timetables": "timetable schedule times fahrplan horaire horario orari dienstregeling rozklad menetrend tidtabell "
    "расписан 時刻表 时刻表 시간표",
    "prices": "price pricing rates fees tarif charges preis gebuhr entgelt prix precio preco prezz listino prijs "
    "prijzen cennik cenik arlista fiyat прайс цены тариф 料金 価格 价格 요금",
    "software": "release install setup software firmware driver treiber version pilote logiciel 版本",
    "data": "data dataset daten donnees datos dados dati statisti estadist figures статист данные 統計 统计 数据 통계",
    "reports": "report bericht rapport informe informes relatorio jelentes raport accounts investor отчет 報告 报告",
    "forms": "form forms formul modulistica antrag nyomtatvany бланк 様式 申請 表格",
    "manuals": "manual guide handbook handbuch anleitung datasheet guia handleiding инструкц 手册 マニュアル",
    "catalogues": "catalog katalog brochure broschur prospekt prospectus folleto leaflet каталог カタログ",
    "meetings": "minutes agenda protokoll meeting sitzung actas verbali протокол 議事",
    "menus": "menu menus speiseplan speisekarte cardapio etlap меню 献立 菜单",
    "bulletins": "newsletter bulletin boletin amtsblatt gazette 広報",
}
ANY_FILE = frozenset({"downloads", "documents"})
"""Themes that promise a file of whatever kind."""

THEME_OF_KIND = {
    **dict.fromkeys(("exe", "msi", "msix", "dmg", "pkg", "deb", "rpm", "apk", "appimage", "iso", "jar"), "software"),
    **dict.fromkeys(("gz", "tgz", "xz", "bz2", "zst", "bin", "img", "whl"), "software"),
    **dict.fromkeys(("csv", "tsv", "xls", "xlsx", "ods", "json", "geojson", "parquet"), "data"),
}


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


DULL = _listed(
    "privacy cookie cookies terms imprint impressum datenschutz contact kontakt careers jobs tag tags author comments "
    "search share print account sort order filter feed gallery"
)
STORAGE = _listed(
    "wp content uploads upload media assets asset static sites default files file fileadmin user storage public cdn "
    "dam blob attachments images system cms"
)
"""Folders that say where a server keeps files, and nothing about what they are."""
FILLER = _listed("the and for with from und der die das les des del final latest current new copy php html htm aspx")

_WORD = re.compile(r"[^\W\d_]+|\d+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_TOKEN = re.compile(r"(?<![0-9a-z])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}(?![0-9a-z])", re.IGNORECASE)
_ACCENT = re.compile("[\u0300-\u036f]")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]")
_ENTRIES = {entry: theme for theme, entries in THEMES.items() for entry in entries.split()}


def words_of(text: str) -> list[str]:
    """Words and numbers, without the hashes whose letters would match by chance."""
    text = _CAMEL.sub(" ", _TOKEN.sub(" ", unquote(text))).casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(text)


def is_telling(word: str) -> bool:
    return word not in FILLER and len(word) >= (2 if word.isdigit() or _UNSPACED.search(word) else 3)


def are_akin(one: str, other: str) -> bool:
    """The same but for an ending, or one is part of a compound, as in preise and preisliste."""
    short, long = (one, other) if len(one) <= len(other) else (other, one)
    if short.isdigit():
        return short == long
    if len(short) >= 5:
        return short in long or (len(short) >= 6 and long.startswith(short[:-1]))
    return long in (short, f"{short}s") or (len(short) >= 2 and short in long and bool(_UNSPACED.search(short)))


@lru_cache(maxsize=8192)
def theme_of(word: str) -> str | None:
    if _UNSPACED.search(word):
        return next((theme for entry, theme in _ENTRIES.items() if not entry.isascii() and entry in word), None)
    beginnings = (word[:end] for end in range(min(len(word), 16), 4, -1))
    return _ENTRIES.get(word) or next((_ENTRIES[start] for start in beginnings if start in _ENTRIES), None)
