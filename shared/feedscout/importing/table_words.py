"""The words of a spreadsheet in the languages that people keep one in: column names, yes and no, and intervals."""

import re
from functools import cache

from feedscout.text.strings import without_accents

_RUNNING = """active enabled running live aktiv aktiviert actif activé activo activa activado habilitado ativo ativa
    ativado attivo attiva abilitato actief ingeschakeld aktywny aktywna aktywne włączony aktivní aktívny aktív activ
    aktiverad aktiveret aktivert aktiivinen käytössä aktif etkin активен активно активна активный включен включено
    активний увімкнено ενεργό 有効 启用 啟用 활성"""
_STOPPED = """paused pause disabled inactive suspended stopped archived notactive onhold pausiert inaktiv deaktiviert
    gesperrt archiviert enpause inactif désactivé suspendu pausado pausada enpausa inactivo inactiva desactivado inativo
    inativa desativado inpausa inattivo disattivato disabilitato sospeso gepauzeerd inactief uitgeschakeld wstrzymany
    nieaktywny wyłączony pozastaveno neaktivní szünetel inaktív inactiv pausad pauset keskeytetty pasif duraklatıldı
    nonaktif пауза приостановлен приостановлено отключен отключено неактивен неактивно призупинено вимкнено ανενεργό
    無効 一時停止 停止 暂停 暫停 禁用 停用 비활성"""

_COLUMNS = {
    "url": """url urls xmlurl feedurl pageurl siteurl websiteurl address webaddress uri link links website site page
        feed webpage homepage adresse webadresse internetadresse webseite seite lien siteweb dirección enlace sitio
        sitioweb página endereço ligação indirizzo collegamento sito sitoweb adres webadres strona adresa odkaz webcím
        hivatkozás weboldal adress länk webbplats lenke osoite linkki bağlantı alamat tautan адрес адреса ссылка
        посилання сайт διεύθυνση アドレス リンク 网址 網址 链接 連結 地址 주소 링크""",
    "title": """title name pagetitle titel bezeichnung titre nom título nombre nome titolo naam tytuł nazwa název názov
        név megnevezés titlu nume namn navn tittel otsikko nimi başlık judul nama название заголовок имя назва τίτλος
        όνομα タイトル 名前 标题 標題 名称 名稱 제목 이름""",
    "tags": """tags tag folder group category labels label categories schlagwörter schlagworte kategorie gruppe ordner
        étiquettes catégorie groupe dossier etiquetas categoría grupo carpeta pasta etichette gruppo cartella groep tagi
        kategoria grupa štítky skupina címkék csoport taggar kategori grupp tunnisteet etiketler теги метки категория
        категорія группа タグ カテゴリ 标签 標籤 分类 태그""",
    "triggers": """triggers trigger interval checkinterval every frequency schedule cron intervall prüfintervall
        häufigkeit zeitplan intervalle fréquence intervalo frecuencia frequência intervallo frequenza frequentie
        interwał częstotliwość gyakoriság frekvens aikaväli sıklık интервал частота інтервал
        間隔 頻度 间隔 频率 주기""",
    "timezone": "timezone tz zeitzone fuseauhoraire zonahoraria fusohorário fusoorario tijdzone időzóna tidszon",
    "css": "css selector cssselector cssfilter selektor cssselektor sélecteur sélecteurcss seletor selettore селектор",
    "xpath": "xpath",
    "remove": "remove exclude entfernen ausschließen exclure excluir escludi uitsluiten",
    "module": "module modul módulo",
    "paused": f"{_STOPPED} ispaused isdisabled disable off skip",
    "enabled": f"{_RUNNING} isactive isenabled enable on",
    "status": """status state zustand statut état estado stato stan stav állapot tila durum статус состояние
        状態 状态 상태""",
}
"""A column's names, the likeliest first."""

_YES = """true yes y on x ✓ ✔ ☑ ✅ ○ 〇 wahr ja j an ein vrai oui verdadero sí s verdadeiro sim vero waar aan prawda tak
    pravda ano igaz igen adevărat da sant sand sann tosi kyllä doğru evet ya benar истина да так ναι
    はい 是 예 네 نعم כן"""
_NO = """false no n off - – — ✗ ✘ ☐ ❌ × falsch nein aus faux non falso não onwaar nee uit fałsz nie nepravda ne
    hamis nem fals nu falskt falsk usann nej nei epätosi ei yanlış hayır tidak salah ложь нет ні не όχι
    いいえ 否 아니요 아니오 لا לא"""

_INTERVALS = {
    3600: "hourly stündlich horaire cadahora orario elkuur cogodzinę óránként varjetimme ежечасно 毎時 每小时",
    86_400: """daily täglich quotidien quotidienne diario diaria diariamente giornaliero dagelijks codziennie denně
        naponta dagligen daglig päivittäin günlük ежедневно щодня 毎日 每天 매일""",
    604_800: """weekly wöchentlich hebdomadaire semanal semanalmente settimanale wekelijks cotydzień týdně hetente
        veckovis ugentlig ukentlig viikoittain haftalık еженедельно щотижня 毎週 每周 매주""",
    2_592_000: """monthly monatlich mensuel mensuelle mensual mensal mensile maandelijks comiesiąc měsíčně havonta
        månadsvis månedlig kuukausittain aylık ежемесячно щомісяця 毎月 每月 매월""",
}


def _folded(text: str) -> str:
    return re.sub(r"[\s.!?_\ufe0f]+", "", without_accents(text[:100].casefold())).replace("ı", "i")


@cache
def _ranks(words: str) -> dict[str, int]:
    return {word: rank for rank, word in enumerate(dict.fromkeys(map(_folded, words.split())))}


@cache
def _columns() -> dict[str, tuple[str, int]]:
    return {name: (key, rank) for key, names in _COLUMNS.items() for name, rank in _ranks(names).items()}


def column_named(name: str) -> tuple[str, int] | None:
    """What a column of this name holds, and the name's rank among those for that."""
    return _columns().get(_folded(name))


def yes_or_no(text: str) -> bool | None:
    """None for any other word."""
    if number := re.fullmatch(r"(0|-?1)(?:[.,]0+)?(?:[eE]\+?0+)?", text.strip()):
        return number[1] != "0"
    word = _folded(text)
    return True if word in _ranks(_YES) else False if word in _ranks(_NO) else None


def is_tick(text: str) -> bool:
    """Whether it is a mark for yes, whose opposite is an empty cell."""
    return _folded(text) in ("x", "✓", "✔", "✅")


def names_a_pause(text: str) -> bool | None:
    """True for a state such as "paused", False for one such as "active", and None for any other word."""
    word = _folded(text)
    return True if word in _ranks(_STOPPED) else False if word in _ranks(_RUNNING) else None


def seconds_named(text: str) -> int | None:
    """The interval that a word such as "daily" means."""
    return next((seconds for seconds, words in _INTERVALS.items() if _folded(text) in _ranks(words)), None)
